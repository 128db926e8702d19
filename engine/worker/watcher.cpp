#include "engine/worker/watcher.hpp"

#include <condition_variable>

#include "engine/worker/busy.hpp"

namespace gpumem::worker {
namespace {

using namespace std::chrono_literals;

constexpr auto interval = 100ms;
/// A process loads the GPU and the driver while it creates its context, before NVML lists it.
constexpr auto unseen_start = 500ms;

}  // namespace

Watcher::Watcher(const Card& card, Usage before, std::function<Bytes()> our_memory, Reporter& reporter)
    : card_(card),
      before_(std::move(before)),
      our_memory_(std::move(our_memory)),
      reporter_(reporter),
      last_alone_(std::chrono::steady_clock::now()),
      thread_([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any stopped;
        while (!stopped.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) look();
      }) {}

void Watcher::look() {
  const std::scoped_lock lock(looking_);
  const auto moment = std::chrono::steady_clock::now();
  // Our own figure rises before an allocation is made, so it is read after the card's.
  const auto usage = card_.usage();
  if (const auto who = who_arrived(before_, usage, our_memory_())) {
    reporter_.give_way("other work arrived: " + *who, last_alone_ - unseen_start);
  }
  last_alone_ = moment;
}

}  // namespace gpumem::worker
