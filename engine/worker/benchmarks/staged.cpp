#include <array>
#include <atomic>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "engine/worker/benchmarks/benchmarks.hpp"

namespace gpumem::worker {
namespace {

/// Larger chunks cost fewer calls. Smaller ones stay in a core's cache, which tells where the host's memory
/// is busy.
constexpr Bytes large_chunk = 2 * mib;
constexpr Bytes small_chunk = mib;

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

/// A lane for each of the crew.
class Stage {
 public:
  Stage(Bench& bench, Span bounce, Bytes chunk) : bench_(bench), chunk_(chunk) {
    const Bytes per_lane = chunk * Lane::slots;
    lanes_.reserve(bench.crew().size());
    for (Bytes lane = 0; lane < bench.crew().size(); ++lane)
      lanes_.emplace_back(bounce.part(lane * per_lane, per_lane), bench.stream());
  }

  Seconds time(const Transfer& transfer, Direction direction) {
    std::atomic<Bytes> next = 0;
    return time_on_host([&] {
      bench_.crew().run([&](unsigned lane) {
        direction == Direction::h2d ? lanes_[lane].send(transfer, next)
                                    : lanes_[lane].receive(transfer, next);
      });
      bench_.stream().synchronize();
    });
  }

  void describe(Json& details) const {
    details["threads"] = lanes_.size();
    details["chunk_bytes"] = chunk_;
    double of_threads = 0;
    for (const auto& lane : lanes_) of_threads += lane.own_gb_per_s();
    if (of_threads > 0) details["threads_gb_per_s"] = significant(of_threads);
  }

 private:
  Bench& bench_;
  Bytes chunk_;
  std::vector<Lane> lanes_;
};

Figure staged_bandwidth(Bench& bench, Direction direction, Bytes size) {
  const Transfer transfer(bench, direction, Kind::pageable, size);
  const Bytes slots = bench.crew().size() * Lane::slots;
  const Bytes chunk = std::min(large_chunk, round_up(size / slots + 1, 4 * kib));
  const Span bounce = bench.memory().take(Kind::pinned, chunk * slots);
  Stage coarse(bench, bounce, chunk);
  Stage fine(bench, bounce, std::min(chunk, small_chunk));
  bench.crew().run([&](unsigned) { bench.gpu().enter(); });

  const auto best_time = [&](Stage& stage) {
    return std::min(
        {stage.time(transfer, direction), stage.time(transfer, direction), stage.time(transfer, direction)});
  };
  auto& best = best_time(coarse) <= best_time(fine) ? coarse : fine;
  auto figure = bandwidth(size, sample([&] { return best.time(transfer, direction); }));
  bench.verify(transfer.to, transfer.seed);
  best.describe(figure.details);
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
