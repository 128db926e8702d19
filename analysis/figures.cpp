#include "analysis/figures.hpp"

#include <ranges>

#include "analysis/reports.hpp"
#include "model/ceilings.hpp"

namespace gpumem::analysis {
namespace {

JsonWriter& begin_entry(JsonWriter& out, const SeriesKey& key) {
  out.begin_object().member("series", key.name);
  return key.params.empty() ? out : out.key("params").raw(key.params);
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
      if ((gap.was_passed_over() && run.get() != profile.latest) || !seen.insert(gap.series.get()).second)
        continue;
      for (const auto id : *gap.series) misses.try_emplace(fleet.series(id).title(), run.get(), &gap);
    }
  }
  return misses;
}

}  // namespace

FigureWriter::FigureWriter(const Fleet& fleet, const std::vector<std::string>& patterns) : fleet_(fleet) {
  for (const auto id : fleet.series_in_order()) {
    const auto& key = fleet.series(id);
    if (is_selected(patterns, key.name)) columns_.push_back({id, key.title(), find_series(key.name)});
  }
}

void FigureWriter::write(JsonWriter& out, const Profile& profile) const {
  const auto& last = profile.measured ? *profile.measured : *profile.latest;
  const auto last_at = format_time(last.started_at);
  const auto time_of = [&](const RunRecord* run) {
    return run == &last ? last_at : format_time(run->started_at);
  };
  out.begin_object().members(subject_of(profile)).member("started_at", last_at);
  out.key("facts").begin_object().members(profile.facts()).end_object().key("measurements").begin_array();
  auto misses = latest_misses(fleet_, profile);
  for (const auto& [id, title, known] : columns_) {
    const auto* trace = profile.find(id);
    if (trace == nullptr || !trace->current) continue;
    const auto miss = misses.find(title);
    const bool has_stopped = miss != misses.end() && miss->second.gap->status == Status::failed &&
                             miss->second.run->started_at > trace->run->started_at;
    if (has_stopped) continue;
    if (miss != misses.end()) misses.erase(miss);
    const auto& key = fleet_.series(id);
    begin_entry(out, key)
        .member("value", trace->latest)
        .member("unit", key.unit)
        .member("at", time_of(trace->run));
    if (const auto ceiling = known ? physical_ceiling(*known, *trace->run->facts) : std::nullopt)
      out.member("ceiling", *ceiling);
    out.end_object();
  }
  for (const auto& [id, title, known] : columns_) {
    const auto miss = misses.extract(title);
    if (miss.empty()) continue;
    const auto& [run, gap] = miss.mapped();
    begin_entry(out, fleet_.series(id)).member("status", std::string_view(name_of(gap->status)));
    out.member("reason", gap->reason).member("at", time_of(run)).end_object();
  }
  out.end_array().end_object();
}

}  // namespace gpumem::analysis
