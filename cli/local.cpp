#include "cli/local.hpp"

#include <unistd.h>

#include <climits>
#include <future>
#include <utility>

#include "analysis/advice.hpp"
#include "analysis/figures.hpp"
#include "analysis/findings.hpp"
#include "cli/common_options.hpp"
#include "cli/progress_bar.hpp"
#include "engine/engine.hpp"
#include "model/error.hpp"

namespace gpumem::cli {
namespace {

/// A queue of one task.
class LoneTask final : public engine::TaskSource {
 public:
  explicit LoneTask(engine::Task task) : task_(std::move(task)) {}

  std::optional<engine::Task> claim() override { return std::exchange(task_, std::nullopt); }
  void report(const std::string&, const engine::Progress& progress) override { bar_.show(progress); }
  void store(const Run& run) override { runs.push_back(run); }
  void finish(const std::string&, const engine::Outcome& ended) override { outcome.set_value(ended); }

  std::vector<Run> runs;  ///< The engine's until `outcome` is set.
  std::promise<engine::Outcome> outcome;

 private:
  std::optional<engine::Task> task_;
  ProgressBar bar_;
};

std::string own_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

/// The engine locks a folder while it measures. Where no daemon has ever run, none is made for that.
std::filesystem::path folder_to_lock(const Arguments& arguments) {
  const bool can_tell = arguments.text("data") || std::getenv("HOME") != nullptr;
  return can_tell && std::filesystem::is_directory(data_folder(arguments)) ? data_folder(arguments)
                                                                           : worker_program().parent_path();
}

}  // namespace

LocalJob measure_here(const Json& body, const Arguments& arguments) {
  const auto spec = parse_job_spec({body, ""});
  if (!spec.hosts.empty())
    throw InvalidInput("hosts: only a daemon can reach other machines; leave out --local");
  LocalJob job{.id = new_id(), .host = own_name()};
  const Limits limits{.managed = managed_policy(std::nullopt), .allow_busy = spec.if_busy == IfBusy::run};
  LoneTask task({job.id, spec});
  {
    const engine::Engine engine({.worker = worker_program(),
                                 .data = folder_to_lock(arguments),
                                 .host_name = job.host,
                                 .limits = limits},
                                task);
    job.outcome = task.outcome.get_future().get();
  }
  job.runs = std::move(task.runs);
  return job;
}

Results judge_here(const std::vector<Run>& runs) {
  const analysis::Fleet fleet(history_of(runs));
  // Files are judged as of the time that they were measured, however long ago that was.
  const analysis::Circumstances circumstances{.now = now(), .max_age = std::chrono::years(200)};
  const auto findings = analysis::find_findings(fleet, {}, circumstances);
  Results results{.findings = findings.items, .not_judged = findings.not_judged};
  for (const auto& profile : fleet.profiles()) {
    results.runs.push_back(analysis::figures_item(fleet, *profile));
    if (profile->has_gpu_figures) results.advice.push_back(analysis::advice_item(fleet, *profile));
  }
  return results;
}

}  // namespace gpumem::cli
