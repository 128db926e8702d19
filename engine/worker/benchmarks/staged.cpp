#include <array>
#include <atomic>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "engine/worker/benchmarks/benchmarks.hpp"

namespace gpumem::worker {
namespace {

constexpr Bytes chunk_size = 2 * mib;

/// An ordinary store first reads the line that it replaces, and memcpy avoids that only for far more than a
/// chunk. Both ends start at a page.
void copy_past_caches(Span to, const std::byte* from) {
  Bytes done = 0;
#ifdef __SSE2__
  for (; done + sizeof(__m128i) <= to.size; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to.cpu + done),
                     _mm_load_si128(reinterpret_cast<const __m128i*>(from + done)));
  }
  _mm_sfence();
#endif
  std::memcpy(to.cpu + done, from + done, to.size - done);
}

/// One thread's share of a staged copy: pinned slots, so that it works on one while the others travel. All
/// lanes use one stream, on which slots arrive in the order in which they are waited for.
class Lane {
 public:
  static constexpr Bytes slots = 3;

  Lane(Span bounce, const Stream& stream) : bounce_(bounce), stream_(stream) {}

  /// `next` counts the chunks that all lanes together have taken.
  void send(const Transfer& transfer, std::atomic<Bytes>& next) {
    for (Bytes turn = 0, offset = 0; (offset = next++ * chunk()) < transfer.from.size; ++turn) {
      const Span slot = slot_for(turn, transfer.from.size - offset);
      arrived_[turn % slots].wait();
      copy_on_cpu(slot.size, [&] { std::memcpy(slot.cpu, transfer.from.cpu + offset, slot.size); });
      stream_.copy(transfer.to.part(offset, slot.size), slot);
      stream_.record(arrived_[turn % slots]);
    }
  }

  void receive(const Transfer& transfer, std::atomic<Bytes>& next) {
    std::array<Span, slots> destination{};
    const auto request = [&](Bytes turn) {
      const Bytes offset = std::min(next++ * chunk(), transfer.from.size);
      const Span slot = slot_for(turn, transfer.from.size - offset);
      destination[turn % slots] = transfer.to.part(offset, slot.size);
      if (slot.size == 0) return;
      stream_.copy(slot, transfer.from.part(offset, slot.size));
      stream_.record(arrived_[turn % slots]);
    };
    for (Bytes turn = 0; turn < slots; ++turn) request(turn);
    for (Bytes turn = 0; destination[turn % slots].size > 0; request(turn++)) {
      const Span to = destination[turn % slots];
      arrived_[turn % slots].wait();
      copy_on_cpu(to.size, [&] { copy_past_caches(to, slot_for(turn, to.size).cpu); });
    }
  }

  /// How fast this thread has copied while it was not waiting for the link.
  double own_gb_per_s() const {
    return copying_ > Seconds() ? static_cast<double>(copied_) / copying_.count() / 1e9 : 0;
  }

 private:
  void copy_on_cpu(Bytes size, const auto& copy) {
    copying_ += time_on_host(copy);
    copied_ += size;
  }

  Bytes chunk() const { return bounce_.size / slots; }
  Span slot_for(Bytes turn, Bytes left) const {
    return bounce_.part(turn % slots * chunk(), std::min(chunk(), left));
  }

  Span bounce_;
  const Stream& stream_;
  std::array<Event, slots> arrived_;
  Bytes copied_ = 0;
  Seconds copying_{};
};

Figure staged_bandwidth(Bench& bench, Direction direction, Bytes size) {
  const Transfer transfer(bench, direction, Kind::pageable, size);
  auto& crew = bench.crew();
  const Bytes chunk = std::min(chunk_size, round_up(size / (crew.size() * Lane::slots) + 1, 4 * kib));
  const Bytes per_lane = chunk * Lane::slots;
  const Span bounce = bench.memory().take(Kind::pinned, per_lane * crew.size());
  std::vector<Lane> lanes;
  lanes.reserve(crew.size());
  for (Bytes lane = 0; lane < crew.size(); ++lane)
    lanes.emplace_back(bounce.part(lane * per_lane, per_lane), bench.stream());
  crew.run([&](unsigned) { bench.gpu().enter(); });

  auto figure = bandwidth(size, bench.sample_on_host([&] {
    std::atomic<Bytes> next = 0;
    crew.run([&](unsigned lane) {
      direction == Direction::h2d ? lanes[lane].send(transfer, next) : lanes[lane].receive(transfer, next);
    });
  }));
  bench.verify(transfer.to, transfer.seed);
  figure.details["threads"] = crew.size();
  double of_threads = 0;
  for (const auto& lane : lanes) of_threads += lane.own_gb_per_s();
  if (of_threads > 0) figure.details["threads_gb_per_s"] = significant(of_threads);
  figure.details["chunk_bytes"] = chunk;
  return figure;
}

}  // namespace

void add_staged_copies(Benchmarks& all) {
  for (const auto direction : {Direction::h2d, Direction::d2h}) {
    all.on_gpu["copy." + name_of(direction) + ".staged"] = [=](Bench& bench, Size size) {
      return staged_bandwidth(bench, direction, transfer_size(bench, size, past_cpu_caches));
    };
  }
}

}  // namespace gpumem::worker
