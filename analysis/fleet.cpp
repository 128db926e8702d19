#include "analysis/fleet.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analysis/statistics.hpp"

namespace gpumem::analysis {
namespace {

struct Column {
  std::vector<const RunRecord*> runs;
  std::vector<double> logs;
};

double spread_at_lag(const std::vector<double>& logs, std::size_t lag) {
  std::vector<double> differences;
  for (std::size_t i = lag; i < logs.size(); ++i) differences.push_back(logs[i] - logs[i - lag]);
  return spread_of_differences(differences);
}

Noise noise_of(const Column& column) {
  constexpr std::size_t fewest_points = 6;
  if (column.logs.size() < fewest_points) return {};
  std::vector<double> firsts{column.logs.front()};
  for (std::size_t i = 1; i < column.logs.size(); ++i) {
    if (column.runs[i]->started_at - column.runs[i - 1]->started_at >= session_gap) {
      firsts.push_back(column.logs[i]);
    }
  }
  if (firsts.size() < fewest_points) return {.sigma = spread_at_lag(column.logs, 1)};
  const double near = spread_at_lag(firsts, 1);
  const double seen = square(spread_at_lag(firsts, 2) / near) - 1;
  const double persistence = std::clamp(seen - 1.5 / std::sqrt(static_cast<double>(firsts.size())), 0.0, 0.7);
  return {.sigma = near / std::sqrt(1 - persistence), .persistence = persistence, .spans_sessions = true};
}

Profile profile_of(const std::shared_ptr<const Track>& track) {
  std::map<SeriesId, Column> columns;
  for (const auto& run : track->runs) {
    for (std::size_t i = 0; i < run->values.size(); ++i) {
      if (run->values[i] <= 0) continue;
      auto& column = columns[(*run->series)[i]];
      column.runs.push_back(run.get());
      column.logs.push_back(std::log(run->values[i]));
    }
  }
  Profile profile{.track = track};
  for (const auto& [series, column] : columns) {
    profile.traces.push_back({series, column.logs.size(), noise_of(column)});
  }
  return profile;
}

}  // namespace

const Trace* Profile::find(SeriesId series) const {
  const auto found = std::ranges::lower_bound(traces, series, {}, &Trace::series);
  return found != traces.end() && found->series == series ? &*found : nullptr;
}

Fleet::Fleet(History history, const Fleet* earlier) : history_(std::move(history)) {
  std::unordered_map<const Track*, std::shared_ptr<const Profile>> known;
  if (earlier != nullptr) {
    for (const auto& profile : earlier->profiles_) known[profile->track.get()] = profile;
  }
  for (const auto& track : history_.tracks) {
    const auto found = known.find(track.get());
    profiles_.push_back(found != known.end() ? found->second
                                             : std::make_shared<const Profile>(profile_of(track)));
  }
}

}  // namespace gpumem::analysis
