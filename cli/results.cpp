#include "cli/results.hpp"

#include <cmath>
#include <format>
#include <set>
#include <span>

#include "model/ceilings.hpp"

namespace gpumem::cli {
namespace {

using Runs = std::span<const Json* const>;

constexpr std::size_t most_columns = 8;

Json member(const Json& object, const char* key) { return object.value(key, Json()); }
Json fact(const Json& run, const char* key) { return member(run["facts"], key); }

std::string title_of(const Json& measurement) {
  return cell(measurement["series"]) +
         (measurement.contains("params") ? " " + cell(measurement["params"]) : "");
}

bool is_ok(const Json& measurement) { return measurement.value("status", "ok") == "ok"; }

bool is_between_gpus(const Json& measurement) {
  return measurement.contains("params") && measurement["params"].contains("peer");
}

std::string column_title(const Json& run) {
  const auto title = run["facts"].contains("gpu.index") ? "GPU " + cell(fact(run, "gpu.index")) : "VALUE";
  const auto source = cell(fact(run, "source"));
  return source == "gpumem" ? title : title + " (" + source + ")";
}

/// `NVIDIA H200, PCIe 5 x16, driver 580.178.04`.
std::string set_up_words(const Json& run) {
  std::vector<std::string> parts;
  const auto& facts = run["facts"];
  if (facts.contains("gpu.model")) parts.push_back(cell(facts["gpu.model"]));
  if (facts.contains("pcie.generation") && facts.contains("pcie.width")) {
    parts.push_back(
        std::format("PCIe {} x{}", fact_text(facts["pcie.generation"]), fact_text(facts["pcie.width"])));
  }
  if (facts.contains("driver.version")) parts.push_back("driver " + cell(facts["driver.version"]));
  return join(parts);
}

/// One series of several runs.
struct Row {
  std::vector<std::string> cells;
  std::string unit;
  std::set<long> percents;  ///< Of the ceiling.

  std::string share() const {
    if (percents.empty()) return "";
    return percents.size() == 1 ? std::format("{}%", *percents.begin())
                                : std::format("{}-{}%", *percents.begin(), *percents.rbegin());
  }
};

/// Of the headline figures, or else of the points of curves.
Table figures_table(Runs runs, bool of_curves) {
  std::vector<std::string> order;
  std::map<std::string, Row> rows;
  std::vector<std::string> headings{"SERIES"};
  for (const auto* run : runs) {
    headings.push_back(">" + column_title(*run));
    const auto facts = (*run)["facts"].get<Facts>();
    for (const auto& measurement : (*run)["measurements"]) {
      const auto series = cell(measurement["series"]);
      if (!is_ok(measurement) || is_between_gpus(measurement) ||
          (series.find('@') != series.npos) != of_curves)
        continue;
      auto& row = rows[title_of(measurement)];
      if (row.cells.empty()) row.cells = {order.emplace_back(title_of(measurement))};
      const double value = measurement["value"];
      row.cells.resize(runs.size() + 1, "-");
      row.cells[headings.size() - 1] = cell(value);
      row.unit = cell(measurement["unit"]);
      if (const auto ceiling = physical_ceiling(series, facts))
        row.percents.insert(std::lround(100 * value / *ceiling));
    }
  }
  headings.emplace_back("UNIT");
  if (std::ranges::any_of(rows, [](const auto& row) { return !row.second.percents.empty(); }))
    headings.emplace_back(">OF CEILING");
  Table table(headings);
  for (const auto& title : order) {
    auto& row = rows[title];
    row.cells.insert(row.cells.end(), {row.unit, row.share()});
    table.add(row.cells);
  }
  return table;
}

/// One matrix for each series between GPUs. Of repeated runs, it shows the last.
void show_peer_matrices(Page& page, Runs runs) {
  std::vector<std::string> gpus;
  std::map<std::string, std::string> titles;
  const auto enter = [&](const std::string& gpu, const std::string& title) {
    if (titles.try_emplace(gpu, title).second) gpus.push_back(gpu);
    return gpu;
  };
  const auto enter_own = [&](const Json& run) {
    return enter(gpu_identity(run["facts"].get<Facts>()), "GPU " + cell(fact(run, "gpu.index")));
  };
  for (const auto* run : runs) enter_own(*run);
  std::map<std::string, std::map<std::string, std::map<std::string, double>>> matrices;
  for (const auto* run : runs) {
    const auto own = enter_own(*run);
    for (const auto& measurement : (*run)["measurements"]) {
      if (!is_ok(measurement) || !is_between_gpus(measurement)) continue;
      const auto peer = cell(measurement["params"]["peer"]);
      matrices["<" + cell(measurement["series"]) + ", " + cell(measurement["unit"])][own][enter(peer, peer)] =
          measurement["value"];
    }
  }
  for (auto& [corner, rows] : matrices) {
    std::vector headings{corner};
    for (const auto& gpu : gpus) headings.push_back(">" + titles[gpu]);
    Table table(headings);
    for (const auto& from : gpus) {
      if (!rows.contains(from)) continue;
      std::vector cells{titles[from]};
      for (const auto& to : gpus) cells.push_back(rows[from].contains(to) ? cell(rows[from][to]) : "-");
      table.add(cells);
    }
    page.table(table);
  }
}

void show_gaps(Page& page, Runs runs) {
  struct Gap {
    std::set<std::string> series;
    std::set<std::string> gpus;
  };
  std::map<std::pair<std::string, std::string>, Gap> gaps;
  for (const auto* run : runs) {
    for (const auto& measurement : (*run)["measurements"]) {
      if (is_ok(measurement)) continue;
      auto& gap = gaps[{cell(measurement["status"]), cell(measurement["reason"])}];
      gap.series.insert(title_of(measurement));
      gap.gpus.insert(column_title(*run));
    }
  }
  for (const auto& [why, gap] : gaps) {
    constexpr std::size_t most_named = 3;
    const auto which = gap.series.size() <= most_named
                           ? join({gap.series.begin(), gap.series.end()})
                           : std::format("{} and {} more series", *gap.series.begin(), gap.series.size() - 1);
    const auto where = runs.size() > 1 ? " on " + join({gap.gpus.begin(), gap.gpus.end()}) : "";
    page.item(why.first, which + where + ": " + why.second);
  }
}

std::string gpu_words(const Json& item) {
  return member(item, "gpu_index").is_null() ? "" : "GPU " + cell(item["gpu_index"]) + ": ";
}

void show_findings(Page& page, const Results& results, const Json& host) {
  page.subheading("Findings");
  bool has_any = false;
  for (const auto& finding : results.findings) {
    if (finding["host"] != host) continue;
    has_any = true;
    page.item(cell(finding["severity"]),
              std::format("{}{} {} ({}{})", gpu_words(finding), cell(finding["summary"]),
                          cell(finding["next_step"]), cell(finding["code"]),
                          finding["acknowledged"].is_null() ? "" : ", acknowledged"));
  }
  for (const auto& entry : results.not_judged) {
    if (entry["host"] != host) continue;
    has_any = true;
    page.item("not judged", gpu_words(entry) + cell(entry["reason"]));
  }
  if (!has_any) page.paragraph("None.");
}

/// A host's GPUs are alike as a rule, so one of each model speaks for the rest.
void show_advice(Page& page, const Json& items, const Json& host) {
  std::set<Json> models;
  for (const auto& item : items) {
    if (item["host"] != host || item["advice"].empty() || !models.insert(item["model"]).second) continue;
    page.subheading(member(item, "gpu_index").is_null() ? "Advice"
                                                        : "Advice, from GPU " + cell(item["gpu_index"]));
    for (const auto& advice : item["advice"]) page.item("", cell(advice["summary"]));
  }
}

void show_verdicts(Page& page, const Results& results, const Json& host) {
  show_findings(page, results, host);
  show_advice(page, results.advice, host);
}

void show_figures(Page& page, Runs runs) {
  for (const bool of_curves : {false, true}) {
    for (std::size_t first = 0; first < runs.size(); first += most_columns) {
      page.table(figures_table(runs.subspan(first, std::min(most_columns, runs.size() - first)), of_curves));
    }
  }
  show_peer_matrices(page, runs);
  show_gaps(page, runs);
}

void print_csv_of_run(const Json& run) {
  for (const auto& measurement : run["measurements"]) {
    print_csv({member(run, "id"), measurement.value("at", run["started_at"]), fact(run, "host.name"),
               fact(run, "gpu.uuid"), fact(run, "gpu.index"), fact(run, "gpu.model"),
               fact(run, "driver.version"), fact(run, "source"), measurement["series"],
               member(measurement, "params"), measurement.value("status", "ok"),
               is_ok(measurement) ? measurement["value"] : Json(), member(measurement, "unit"),
               member(measurement, "reason")});
  }
}

}  // namespace

void show_results(Page& page, const Results& results) {
  std::map<Json, std::map<std::string, std::vector<const Json*>>> hosts;
  for (const auto& run : results.runs) hosts[fact(run, "host.name")][set_up_words(run)].push_back(&run);
  for (auto& [host, set_ups] : hosts) {
    page.heading(cell(host));
    if (page.is_read_from_the_top()) show_verdicts(page, results, host);
    for (auto& [set_up, runs] : set_ups) {
      std::ranges::stable_sort(runs, {}, [](const Json* run) { return fact(*run, "gpu.index"); });
      if (!set_up.empty()) page.subheading(set_up);
      show_figures(page, runs);
    }
    if (!page.is_read_from_the_top()) show_verdicts(page, results, host);
  }
}

void show_set_up(Page& page, const Json& runs) {
  std::map<std::string, std::set<Json>> values;
  for (const auto& run : runs) {
    for (const auto& [key, value] : run["facts"].items()) values[key];
  }
  Table shared({"FACT", "VALUE"});
  Table own({"FACT", "OF", "VALUE"});
  for (auto& [key, seen] : values) {
    for (const auto& run : runs) seen.insert(fact(run, key.c_str()));
    if (seen.size() == 1) shared.add({key, fact_text(*seen.begin())});
    for (const auto& run : runs) {
      if (seen.size() > 1 && key != "gpu.index" && run["facts"].contains(key))
        own.add({key, column_title(run), fact_text(run["facts"][key])});
    }
  }
  page.table(shared);
  page.table(own);
}

void print_csv_of_runs(const Json& runs, bool with_heading) {
  if (with_heading) {
    print_csv({"run", "started_at", "host", "gpu_uuid", "gpu_index", "model", "driver", "source", "series",
               "params", "status", "value", "unit", "reason"});
  }
  for (const auto& run : runs) print_csv_of_run(run);
}

void print_csv_of_comparison(const Json& comparison) {
  print_csv({"by", "baseline", "group", "series", "params", "unit", "baseline_value", "value", "ratio",
             "interval_low", "interval_high", "verdict", "reason"});
  const auto& by = comparison["by"];
  const auto& baseline = comparison["baseline"];
  const Json none;
  for (const auto& group : comparison["groups"]) {
    for (const auto& series : group["series"]) {
      const auto interval = series["interval"].is_null() ? Json::array({none, none}) : series["interval"];
      print_csv({by, baseline, group["name"], series["name"], member(series, "params"), series["unit"],
                 series["baseline"], series["value"], series["ratio"], interval[0], interval[1],
                 series["verdict"], member(series, "reason")});
    }
  }
  for (const auto& missing : comparison["missing"]) {
    print_csv({by, baseline, missing["group"], missing["series"], none, none, none, none, none, none, none,
               missing["stopped_working"] == true ? "stopped working" : "missing", missing["reason"]});
  }
}

}  // namespace gpumem::cli
