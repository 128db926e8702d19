#include "server/advice_routes.hpp"

#include <algorithm>

#include "analysis/advice.hpp"
#include "analysis/roster.hpp"
#include "server/analyst.hpp"

namespace gpumem::server {
namespace {

Json advice(const Services& services, const Request& request) {
  const auto filter = request.filter();
  const auto fleet = services.analyst.reaching({.filter = {.until = filter.until}});
  const auto circumstances = circumstances_of(services, filter.until);
  const auto departed = analysis::Roster(*fleet, circumstances).departed();
  const auto is_asked_for = [&](const analysis::Profile& profile) {
    return std::ranges::any_of(profile.track->runs, [&](const auto& run) {
      return filter.matches_ids(run->id, run->job) && (!filter.since || run->started_at >= *filter.since);
    });
  };
  std::vector<const analysis::Profile*> gpus;
  for (const auto& profile : fleet->profiles()) {
    const bool is_gpu = profile->has_gpu_figures || !profile->track->gpu.empty();
    if (is_gpu && !departed.contains(profile.get()) && filter.matches(profile->facts()) &&
        is_asked_for(*profile)) {
      gpus.push_back(profile.get());
    }
  }

  const auto first = std::min<std::size_t>(gpus.size(), request.integer("cursor", 0, INT32_MAX).value_or(0));
  const auto end = std::min(gpus.size(), first + request.limit(20, 1000));
  Json reply{{"items", Json::array()}, {"next", end < gpus.size() ? Json(std::to_string(end)) : Json()}};
  for (auto i = first; i < end; ++i) reply["items"].push_back(analysis::advice_item(*fleet, *gpus[i]));
  if (gpus.empty()) {
    reply["summary"] = "No such GPU has been measured. POST next_job to /v1/jobs, and ask again.";
    reply["next_job"] = analysis::advice_job();
    if (filter.patterns.contains("host.name")) reply["next_job"]["hosts"] = filter.patterns.at("host.name");
  }
  return reply;
}

}  // namespace

void add_advice_routes(Api& api, const Services& services) {
  api.get("/v1/advice", Scope::read, {"where", "since", "until", "limit", "cursor"},
          [&](const Request& request) { return advice(services, request); });
}

}  // namespace gpumem::server
