#include "analysis/compare.hpp"

namespace gpumem::analysis {
namespace {

Json json_of(const SeriesComparison& series) {
  // Assigning members one by one takes a third of the time of an initialiser list, and there can be 100,000.
  Json json;
  describe_series(json, series.key);
  json["baseline"] = series.baseline;
  json["value"] = series.value;
  json["ratio"] = series.ratio ? Json(*series.ratio) : Json();
  json["interval"] = series.interval ? Json(*series.interval) : Json();
  json["verdict"] = name_of(series.verdict);
  json["matched_by"] = name_of(series.matched_by);
  json["baseline_runs"] = series.baseline_runs;
  json["runs"] = series.runs;
  if (!series.reason.empty()) json["reason"] = series.reason;
  if (series.runs_needed > 0) json["runs_needed"] = series.runs_needed;
  return json;
}

Json json_of(const Group& group) {
  return {{"name", group.name},
          {"runs", group.runs},
          {"gpus", group.gpus},
          {"first_at", group.runs > 0 ? Json(format_time(group.first_at)) : Json()},
          {"last_at", group.runs > 0 ? Json(format_time(group.last_at)) : Json()}};
}

Json json_of(const Missing& missing) {
  return {{"group", missing.group ? Json(*missing.group) : Json()},
          {"series", missing.series},
          {"status", missing.status ? name_of(*missing.status) : "absent"},
          {"stopped_working", missing.stopped_working},
          {"reason", missing.reason},
          {"hosts", missing.hosts}};
}

}  // namespace

void to_json(Json& json, const Comparison& comparison) {
  const auto& baseline = comparison.baseline;
  json = {{"by", comparison.by},
          {"baseline", baseline ? Json(baseline->name) : Json()},
          {"baseline_group", baseline ? json_of(*baseline) : Json()},
          {"verdict", name_of(comparison.verdict)},
          {"summary", comparison.summary},
          {"groups", Json::array()},
          {"missing", Json::array()}};
  for (const auto& missing : comparison.missing) json["missing"].push_back(json_of(missing));
  for (const auto& group : comparison.groups) {
    auto& entry = json["groups"].emplace_back(json_of(group));
    entry["verdict"] = name_of(group.verdict);
    entry["differing_facts"] = group.differing_facts;
    auto& series = entry["series"] = Json::array();
    for (const auto& one : group.series) series.push_back(json_of(one));
  }
}

}  // namespace gpumem::analysis
