#include "engine/supervisor.hpp"

#include <format>

#include "engine/pause.hpp"

namespace gpumem::engine {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

Supervisor::Result Supervisor::assemble(RunAssembly& assembly, const std::function<bool()>& carry_on) {
  while (!assembly.complete() && !assembly.selected_nothing()) {
    see_off([&] { return !carry_on(); });
    if (!carry_on()) return Result::interrupted;
    permit_ = permit_worker(settings_.data);
    if (!permit_) return Result::paused;
    worker_.emplace(settings_.worker, assembly.next_order());
    if (const auto stop = watch(assembly, carry_on)) {
      see_off([] { return true; });
      return *stop;
    }
  }
  return Result::complete;
}

std::optional<Supervisor::Result> Supervisor::watch(RunAssembly& assembly,
                                                    const std::function<bool()>& carry_on) {
  auto last_sign_of_life = Clock::now();
  while (!assembly.complete() && !assembly.selected_nothing()) {
    if (worker_->finished()) {
      assembly.worker_ended(Cause::crash, worker_->end());
      break;
    }
    if (const auto line = worker_->next_line(50ms)) {
      assembly.read(*line);
      last_sign_of_life = Clock::now();
    } else if (Clock::now() - last_sign_of_life > settings_.benchmark_deadline) {
      worker_->end();
      const std::chrono::duration<double> limit = settings_.benchmark_deadline;
      assembly.worker_ended(
          Cause::deadline,
          std::format("the worker hung and was ended at its deadline of {:g} s", limit.count()));
      worker_.reset();
      break;
    }
    if (assembly.complete()) break;
    if (!carry_on()) return Result::interrupted;
    if (is_paused(settings_.data)) return Result::paused;
  }
  return std::nullopt;
}

void Supervisor::see_off(const std::function<bool()>& hurry) {
  const auto give_up = Clock::now() + 5s;
  while (worker_ && !worker_->finished() && Clock::now() < give_up && !hurry()) worker_->next_line(50ms);
  worker_.reset();
  permit_.reset();
}

}  // namespace gpumem::engine
