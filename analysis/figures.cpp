#include "analysis/figures.hpp"

#include <ranges>

#include "analysis/reports.hpp"
#include "model/ceilings.hpp"

namespace gpumem::analysis {
namespace {

Json entry_for(const SeriesKey& key) {
  Json entry;
  entry["series"] = key.name;
  if (!key.params.empty()) entry["params"] = parse_json(key.params);
  return entry;
}

Json figure_entry(const SeriesKey& key, const Trace& trace) {
  auto entry = entry_for(key);
  entry["value"] = trace.latest;
  entry["unit"] = key.unit;
  entry["at"] = format_time(trace.run->started_at);
  if (const auto ceiling = physical_ceiling(key.name, *trace.run->facts)) entry["ceiling"] = *ceiling;
  return entry;
}

struct Miss {
  const RunRecord* run;
  const Gap* gap;
};

/// By title, the latest time that each series gave no figure. A skip is news only of the latest run.
std::map<std::string, Miss> latest_misses(const Fleet& fleet, const Profile& profile) {
  std::map<std::string, Miss> misses;
  std::set<const void*> seen;
  for (const auto& run : profile.track->runs | std::views::reverse) {
    for (const auto& gap : run->gaps) {
      const bool is_passing = gap.status == Status::skipped || gap.status == Status::disturbed;
      if ((is_passing && run.get() != profile.latest) || !seen.insert(gap.series.get()).second) continue;
      for (const auto id : *gap.series) misses.try_emplace(fleet.series(id).title(), run.get(), &gap);
    }
  }
  return misses;
}

}  // namespace

Json figures_item(const Fleet& fleet, const Profile& profile) {
  auto misses = latest_misses(fleet, profile);
  Json::array_t figures;
  for (const auto id : fleet.series_in_order()) {
    const auto* trace = profile.find(id);
    if (trace == nullptr || !trace->current) continue;
    const auto miss = misses.find(fleet.series(id).title());
    const bool has_stopped = miss != misses.end() && miss->second.gap->status == Status::failed &&
                             miss->second.run->started_at > trace->run->started_at;
    if (has_stopped) continue;
    if (miss != misses.end()) misses.erase(miss);
    figures.push_back(figure_entry(fleet.series(id), *trace));
  }
  for (const auto id : fleet.series_in_order()) {
    const auto miss = misses.extract(fleet.series(id).title());
    if (miss.empty()) continue;
    auto& entry = figures.emplace_back(entry_for(fleet.series(id)));
    entry["status"] = name_of(miss.mapped().gap->status);
    entry["reason"] = miss.mapped().gap->reason;
    entry["at"] = format_time(miss.mapped().run->started_at);
  }
  auto item = subject_of(profile);
  item["started_at"] = format_time((profile.measured ? profile.measured : profile.latest)->started_at);
  item["facts"] = profile.facts();
  item["measurements"] = std::move(figures);
  return item;
}

}  // namespace gpumem::analysis
