#include "tests/sim/streams.hpp"

#include <algorithm>

namespace sim {

std::list<Stream>& streams() {
  static std::list<Stream> all;
  return all;
}

void Stream::enqueue(Operation operation) {
  if (queue.size() == 1024)
    violation("over 1024 operations are queued, so the call may block for ever behind a gate");
  device.last_work = std::chrono::steady_clock::now();
  queue.push_back(std::move(operation));
}

void Stream::run(std::optional<std::uint64_t> count) {
  while (done < count.value_or(queued())) {
    const auto operation = std::move(queue.front());
    queue.pop_front();
    ++done;
    if (device.sticky == CUDA_SUCCESS) time = operation.run(std::max(time, operation.queued_at));
  }
}

void drain(Device& device) {
  Nanos end = 0;
  for (auto& stream : streams()) {
    if (&stream.device != &device) continue;
    stream.run();
    end = std::max(end, stream.time);
  }
  host_waits_until(end);
}

Nanos cross_link(const Stream& stream, Direction direction, Bytes size, Nanos start) {
  auto& device = stream.device;
  const Direction opposite = direction == to_gpu ? to_host : to_gpu;
  start = std::max(start, device.link_free[direction]);
  const bool is_duplex =
      device.link_free[opposite] > start || std::ranges::any_of(streams(), [&](const Stream& other) {
        return &other != &stream && &other.device == &device &&
               std::ranges::count(other.queue, opposite, &Operation::crosses_link) > 0;
      });
  const double alone = direction == to_gpu ? device.spec.h2d : device.spec.d2h;
  return device.link_free[direction] = start + cost(size, is_duplex ? device.spec.duplex : alone);
}

}  // namespace sim
