#include <format>

#include "cli/common_options.hpp"
#include "cli/table.hpp"

namespace gpumem::cli {
namespace {

void print_group(const Json& group, const std::string& baseline) {
  const auto name = cell(group["name"]);
  print_line(std::format("{} against {}", name, baseline));
  Table facts({"FACT", baseline, name});
  for (const auto& [fact, sides] : group["differing_facts"].items()) {
    facts.add({fact, cell(sides["baseline"]), cell(sides["values"])});
  }
  Table figures({"SERIES", ">" + baseline, ">" + name, "UNIT", ">RATIO", "VERDICT"});
  for (const auto& series : group["series"]) {
    figures.add({cell(series["name"]), cell(series["baseline"]), cell(series["value"]), cell(series["unit"]),
                 cell(series["ratio"]), cell(series["verdict"])});
  }
  for (const auto& table : {facts, figures}) {
    if (table.empty()) continue;
    table.print();
    print_line();
  }
}

int compare(const Arguments& arguments) {
  auto query = query_of(arguments, {"baseline", "series", "where", "since", "until"});
  query.emplace("by", arguments.text("by").value_or("host.name"));
  const auto comparison = connect(arguments).get("/v1/compare", query);
  if (arguments.flag("json")) {
    print_json(comparison);
    return 0;
  }
  for (const auto& group : comparison["groups"]) print_group(group, cell(comparison["baseline"]));
  print_line(cell(comparison["verdict"]) + ": " + cell(comparison["summary"]));
  return 0;
}

}  // namespace

void add_analysis_commands(Commands& commands) {
  commands.push_back({.name = "compare",
                      .summary = "Group runs by a fact, and set each group against a baseline",
                      .examples = "  gpumem compare --by driver.version --where 'gpu.model=*H200*'",
                      .options = Options{{"by", "FACT", "A fact, run.id or job.id; by default host.name"},
                                         {"baseline", "VALUE", "The group to set the others against"},
                                         {"series", "PATTERNS", "Only these series", Count::list}} +
                                 filter_options() + client_options(),
                      .run = compare});
}

}  // namespace gpumem::cli
