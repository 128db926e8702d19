#include "analysis/fleet.hpp"

#include <algorithm>
#include <unordered_map>

#include "model/catalogue.hpp"

namespace gpumem::analysis {
namespace {

std::vector<SeriesId> in_catalogue_order(const std::vector<SeriesKey>& series) {
  std::map<std::tuple<bool, std::optional<Series>, SeriesKey>, SeriesId> ordered;
  for (SeriesId id = 0; id < series.size(); ++id) {
    const auto known = find_series(series[id].name);
    ordered[{!known, known, series[id]}] = id;
  }
  std::vector<SeriesId> ids;
  ids.reserve(ordered.size());
  for (const auto& [place, id] : ordered) ids.push_back(id);
  return ids;
}

Profiles profiles_of(const History& history, const Fleet* earlier, std::size_t window) {
  std::unordered_map<const Track*, std::shared_ptr<const Profile>> known;
  if (earlier != nullptr) {
    for (const auto& profile : earlier->profiles()) known[profile->track.get()] = profile;
  }
  std::multimap<std::pair<std::string_view, double>, std::shared_ptr<const Profile>> ordered;
  for (const auto& track : history.tracks) {
    auto& profile = known[track.get()];
    if (!profile) profile = std::make_shared<const Profile>(profile_of(track, history.series, window));
    ordered.emplace(
        std::pair{std::string_view(profile->host), fact_number(profile->facts(), "gpu.index").value_or(-1)},
        profile);
  }
  Profiles profiles;
  for (auto& [place, profile] : ordered) profiles.push_back(std::move(profile));
  return profiles;
}

}  // namespace

Fleet::Fleet(History history, const Fleet* earlier, std::size_t window)
    : history_(std::move(history)),
      in_order_(earlier && earlier->history_.series == history_.series ? earlier->in_order_
                                                                       : in_catalogue_order(history_.series)),
      profiles_(profiles_of(history_, earlier, window)),
      peers_(profiles_, history_.series) {
  for (const auto id : in_order_) named_[series(id).name].push_back(id);
}

std::span<const SeriesId> Fleet::series_named(std::string_view name) const {
  const auto found = named_.find(name);
  return found == named_.end() ? std::span<const SeriesId>{} : found->second;
}

}  // namespace gpumem::analysis
