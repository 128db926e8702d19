#include "model/run_assembly.hpp"

#include <algorithm>
#include <format>

#include "model/catalogue.hpp"

namespace gpumem {

RunAssembly::RunAssembly(Order order)
    : order_(std::move(order)), run_{.id = new_id(), .started_at = now()}, pending_(order_.series) {}

Order RunAssembly::next_order() {
  if (run_.measurements.empty()) run_.started_at = now();
  worker_got_going_ = false;
  Order next = order_;
  next.series = pending_;
  if (!gpus_.empty()) next.gpus = {gpu_identity(gpus_.front())};
  return next;
}

void RunAssembly::read(std::string_view line) {
  const Json json = parse_json(line);
  const Field event(json, "the worker's line");
  if (const auto gpus = event.find("gpus"); gpus && gpus_.empty()) {
    listed_ = true;
    for (const auto& gpu : gpus->items(gpus->json().size())) gpus_.push_back(parse_facts(gpu));
  }
  if (const auto problem = event.find("problem")) problem_ = problem->text();
  if (const auto facts = event.find("facts")) {
    for (auto& [key, value] : parse_facts(*facts)) run_.facts[key] = std::move(value);
  }
  if (const auto readings = event.find("readings")) run_.readings.update(readings->object());
  if (const auto series = event.find("begin")) current_ = series->name();
  if (const auto measurement = event.find("measurement")) {
    worker_got_going_ = true;
    settle(parse_measurement(*measurement));
  }
  if (const auto reason = event.find("disturbed")) disturb(reason->text(), event.at("series").json());
}

void RunAssembly::settle(Measurement measurement) {
  current_.clear();
  if (std::erase(pending_, measurement.series) == 0) return;
  if (order_.pattern && measurement.series.starts_with("roundtrip.")) measurement.params = *order_.pattern;
  run_.measurements.push_back(std::move(measurement));
}

void RunAssembly::disturb(const std::string& reason, const std::vector<std::string>& touched) {
  for (auto& measurement : run_.measurements) {
    if (measurement.status == Status::unsupported || std::ranges::count(touched, measurement.series) == 0)
      continue;
    auto disturbed = not_measured(measurement.series, Status::disturbed, reason, Cause::busy);
    disturbed.params = measurement.params;
    measurement = std::move(disturbed);
  }
  abandon(reason, Cause::busy);
}

void RunAssembly::abandon(const std::string& reason, std::optional<Cause> cause) {
  if (!current_.empty()) settle(not_measured(current_, Status::disturbed, reason, cause));
  while (!complete()) settle(not_measured(pending_.front(), Status::skipped, reason, cause));
}

void RunAssembly::worker_ended(Cause cause, const std::string& reason) {
  if (!current_.empty()) {
    settle(not_measured(current_, Status::failed, reason, cause));
    return;
  }
  if (worker_got_going_) return;
  // It died while setting up, as the next would. What needs no GPU gets one more try, without the driver.
  for (const auto& series : std::vector(pending_)) {
    if (order_.host_only || find_series(series)->info->needs != Needs::nothing) {
      settle(not_measured(series, Status::failed, "while setting up, " + reason, cause));
    }
  }
  order_.host_only = true;
}

std::optional<std::string> RunAssembly::reopen_busy() {
  std::optional<std::string> reason;
  std::erase_if(run_.measurements, [&](const Measurement& measurement) {
    if (measurement.status != Status::skipped || measurement.cause() != Cause::busy) return false;
    reason = measurement.reason;
    pending_.push_back(measurement.series);
    return true;
  });
  return reason;
}

Run RunAssembly::run(const Facts& stamped) const {
  Run run = run_;
  for (const auto& [key, value] : stamped) run.facts[key] = value;
  run.facts.try_emplace("source", "gpumem");
  return run;
}

std::string RunAssembly::missing_gpus() const {
  auto missing = listed_ ? order_.gpus : std::vector<std::string>{};
  std::erase_if(missing, [&](const std::string& selector) {
    return std::ranges::any_of(gpus_, [&](const Facts& gpu) { return selects_gpu(selector, gpu); });
  });
  if (missing.empty()) return "";
  return "this machine has no GPU " + join(missing) + (problem_.empty() ? "" : ": " + problem_);
}

void Tally::add(const Run& run) {
  for (const auto& measurement : run.measurements) {
    if (measurement.status == Status::unsupported) continue;
    if (measurement.status == Status::ok) {
      ++measured_;
    } else if (measurement.status == Status::failed) {
      add_failure(measurement.series + ": " + measurement.reason);
    } else {
      add_skip(measurement.reason);
    }
  }
}

void Tally::add_failure(const std::string& reason) {
  // A failure matters more than whatever was skipped before it.
  if (failed_++ == 0) first_problem_ = reason;
  ++problems_;
}

void Tally::add_skip(const std::string& reason) {
  if (problems_++ == 0) first_problem_ = reason;
}

JobStatus Tally::status() const {
  if (problems_ == 0) return JobStatus::succeeded;
  if (measured_ > 0) return JobStatus::partial;
  return failed_ > 0 ? JobStatus::failed : JobStatus::skipped;
}

std::string Tally::reason() const {
  if (problems_ < 2 || status() == JobStatus::skipped) return first_problem_;
  return std::format("{} ({} more series have no figure)", first_problem_, problems_ - 1);
}

}  // namespace gpumem
