#include <list>

#include "engine/worker/benchmarks/benchmarks.hpp"

namespace gpumem::worker {
namespace {

/// A contender's own stream, on its own GPU.
struct Running {
  const Contender& contender;
  Stream stream;
  Event start, end;
};

}  // namespace

Figure contended_bandwidth(Bench& bench, const Transfer& measured, const std::vector<Contender>& contenders) {
  std::list<Running> others;
  for (const auto& contender : contenders) {
    contender.gpu->enter();
    others.emplace_back(contender);
  }
  bench.gpu().enter();

  int batch = 1;
  int their_copies = 2;
  const auto queue_ours = [&] {
    for (int i = 0; i < batch; ++i) bench.stream().copy(measured.to, measured.from);
  };
  const auto queue_theirs = [&](const Event& go) {
    for (const auto& [contender, stream, start, end] : others) {
      contender.gpu->enter();
      stream.wait_for(go);
      stream.record(start);
      for (int i = 0; i < their_copies; ++i) stream.copy(contender.transfer.to, contender.transfer.from);
      stream.record(end);
    }
    bench.gpu().enter();
  };
  const auto take = [&]() -> std::optional<Seconds> {
    const auto time = bench.time_gated(queue_ours, queue_theirs);
    auto shortest = Seconds::max();
    for (const auto& other : others) {
      other.end.wait();
      shortest = std::min(shortest, other.end.since(other.start));
    }
    if (!time) return std::nullopt;
    if (shortest >= *time) return *time / batch;
    // A contender ran dry, so part of this sample had less to contend with.
    their_copies += batch;
    return std::nullopt;
  };
  if (const auto first = take()) batch = std::min(Bench::batch_for(*first), 8);
  their_copies = std::max(their_copies, batch + 1);
  return bandwidth(measured.from.size, sample(take, bench.sample_limit()));
}

}  // namespace gpumem::worker
