#include <format>
#include <utility>

#include "cli/check_command.hpp"
#include "cli/common_options.hpp"
#include "cli/results.hpp"

namespace gpumem::cli {
namespace {

std::string series_cell(const Json& series) {
  return cell(series["name"]) + (series.contains("params") ? " " + dump_json(series["params"]) : "");
}

/// A GPU by its index where it has one, which is what nvidia-smi shows.
std::string gpu_cell(const Json& item) {
  return cell(item.value("gpu_index", Json()).is_null() ? item["gpu"] : item["gpu_index"]);
}

void print_unless_empty(const Table& table) {
  if (table.empty()) return;
  table.print();
  print_line();
}

void show_group(Page& page, const Json& group, const Json& baseline) {
  const auto name = cell(group["name"]);
  const auto base = cell(baseline["name"]);
  const auto extent = [](const Json& side) {
    return std::format("{} run{}, the last on {:.10}", cell(side["runs"]), side["runs"] == 1 ? "" : "s",
                       cell(side["last_at"]));
  };
  page.heading(std::format("{} ({}) against {} ({})", name, extent(group), base, extent(baseline)));
  Table facts({"FACT", "<" + base, "<" + name});
  for (const auto& [fact, sides] : group["differing_facts"].items()) {
    facts.add({fact, cell(sides["baseline"]), cell(sides["values"])});
  }
  page.table(facts);
  Table figures({"SERIES", ">" + base, ">" + name, "UNIT", ">RATIO", "99% INTERVAL", "VERDICT"});
  for (const auto& series : group["series"]) {
    const auto& interval = series["interval"];
    figures.add({series_cell(series), cell(series["baseline"]), cell(series["value"]), cell(series["unit"]),
                 cell(series["ratio"]),
                 interval.is_null()
                     ? cell(interval)
                     : std::format("{:.3f} to {:.3f}", interval[0].get<double>(), interval[1].get<double>()),
                 cell(series["verdict"]) + (series.contains("reason") ? ": " + cell(series["reason"]) : "")});
  }
  page.table(figures);
}

/// One line for all the series that are missing for one reason.
void show_missing(Page& page, const Json& missing) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& entry : missing) {
    const auto why =
        std::format("{}{}{}: {}", entry["stopped_working"] == true ? "stopped working" : "missing",
                    entry["group"].is_null() ? "" : " in " + cell(entry["group"]),
                    entry["hosts"].empty() ? "" : " on " + cell(entry["hosts"]), cell(entry["reason"]));
    by_reason[why].push_back(cell(entry["series"]));
  }
  for (const auto& [why, series] : by_reason) {
    page.item("", series.front() +
                      (series.size() > 1 ? std::format(" and {} more ", series.size() - 1) : " ") + why);
  }
}

int compare(const Arguments& arguments) {
  auto query = query_of(arguments, {"baseline", "series", "tolerance", "where", "since", "until"});
  query.emplace("by", arguments.text("by").value_or("host.name"));
  const auto format = format_of(arguments);
  const auto comparison = connect(arguments).get("/v1/compare", query);
  const auto& verdict = comparison.at("verdict");
  if (arguments.flag("json")) {
    print_json(comparison);
  } else if (format == Format::csv) {
    print_csv_of_comparison(comparison);
  } else {
    Page page(format, "Comparison by " + cell(comparison["by"]));
    for (const auto& group : comparison["groups"]) show_group(page, group, comparison["baseline_group"]);
    show_missing(page, comparison["missing"]);
    page.paragraph(cell(verdict) + ": " + cell(comparison["summary"]));
  }
  return !arguments.flag("gate") || verdict == "pass" ? 0 : verdict == "fail" ? 1 : unknown_status;
}

/// Fetches every page, and prints it as JSON or through `print`. Members beside `items` are the first page's.
int print_list(const Arguments& arguments, const std::string& path, std::vector<std::string> options,
               void (*print)(const Json&)) {
  options.insert(options.end(), {"where", "since", "until"});
  auto query = query_of(arguments, options);
  auto client = connect(arguments);
  auto reply = client.get(path, query);
  if (!reply["next"].is_null()) {
    query.emplace("cursor", std::exchange(reply["next"], nullptr));
    for (auto& item : client.list(path, query)) reply["items"].push_back(std::move(item));
  }
  if (arguments.flag("json")) {
    print_json(reply);
    return 0;
  }
  print(reply);
  Table unjudged({"NOT JUDGED", "GPU", "WHY"});
  for (const auto& entry : reply["not_judged"])
    unjudged.add({cell(entry["host"]), gpu_cell(entry), cell(entry["reason"])});
  if (!unjudged.empty()) unjudged.print();
  return 0;
}

void print_findings(const Json& reply) {
  for (const auto& item : reply["items"]) {
    print_line(std::format("{} {}: {}{} [{}]{}", cell(item["severity"]), cell(item["code"]),
                           cell(item["host"]), item["gpu"].is_null() ? "" : ", GPU " + gpu_cell(item),
                           cell(item["id"]), item["acknowledged"].is_null() ? "" : " (acknowledged)"));
    print_line("  " + cell(item["summary"]));
    print_line("  Next: " + cell(item["next_step"]));
    print_line();
  }
  const auto& counts = reply["counts"];
  print_line(std::format("{} fail, {} warn, {} info, {} acknowledged; {} judged, {} not",
                         cell(counts["fail"]), cell(counts["warn"]), cell(counts["info"]),
                         cell(counts["acknowledged"]), cell(counts["judged"]), reply["not_judged"].size()));
}

void print_history(const Json& reply) {
  Table gpus({"HOST", "GPU", "SERIES", ">RUNS", ">FIRST", ">LATEST", "UNIT", "LATEST AT"});
  Table changes({"HOST", "GPU", "CHANGE", "AT", ">BEFORE", ">AFTER", ">RATIO"});
  for (const auto& item : reply["items"]) {
    const auto& points = item["points"];
    gpus.add({cell(item["host"]), gpu_cell(item), series_cell(item), std::to_string(points.size()),
              cell(points.front()["value"]), cell(points.back()["value"]), cell(item["unit"]),
              cell(points.back()["at"])});
    for (const std::string kind : {"step", "drift"}) {
      for (const auto& change : item[kind + "s"]) {
        changes.add({cell(item["host"]), gpu_cell(item),
                     change.value("provisional", false) ? "provisional step" : kind, cell(change["at"]),
                     cell(change["before"]), cell(change["after"]), cell(change["ratio"])});
      }
    }
  }
  if (reply["items"].size() == 1) {
    Table points({"AT", ">VALUE", "RUN"});
    for (const auto& point : reply["items"][0]["points"])
      points.add({cell(point["at"]), cell(point["value"]), cell(point["run"])});
    print_unless_empty(points);
  }
  print_unless_empty(gpus);
  changes.empty() ? print_line(gpus.empty() ? "No run has measured it." : "No steps or drifts.")
                  : changes.print();
}

void print_outliers(const Json& reply) {
  Table table({"HOST", "GPU", "SERIES", ">VALUE", ">PEERS", "UNIT", ">RATIO", "DIFFERING FACTS"});
  for (const auto& item : reply["items"]) {
    std::vector<std::string> facts;
    for (const auto& [fact, sides] : item["differing_facts"].items())
      facts.push_back(fact + "=" + cell(sides["value"]));
    for (const auto& series : item["series"]) {
      table.add({cell(item["host"]), gpu_cell(item), series_cell(series), cell(series["value"]),
                 cell(series["peer_median"]), cell(series["unit"]), cell(series["ratio"]), join(facts)});
    }
  }
  table.empty() ? print_line("No outliers.") : table.print();
}

void print_changes(const Json& reply) {
  for (const auto& event : reply["items"]) print_line(cell(event["at"]) + "  " + cell(event["summary"]));
  if (reply["items"].empty()) print_line("No changes.");
}

int acknowledge(const Arguments& arguments) {
  const auto path =
      "/v1/findings/" + server::HttpClient::escape(arguments.required("finding")) + "/acknowledgement";
  if (arguments.flag("undo")) {
    connect(arguments).send("DELETE", path);
    return 0;
  }
  const auto finding = connect(arguments).post(path, {{"note", arguments.text("note").value_or("")}});
  arguments.flag("json") ? print_json(finding)
                         : print_line(std::format("{} on {} will not fail checks until it worsens.",
                                                  cell(finding["code"]), cell(finding["host"])));
  return 0;
}

}  // namespace

void add_analysis_commands(Commands& commands) {
  const Options series{{"series", "PATTERNS", "Only these series", Count::list}};
  const auto reading = filter_options() + client_options();
  const auto listing = [](const std::string& path, const std::string& option, void (*print)(const Json&)) {
    return [=](const Arguments& arguments) { return print_list(arguments, path, {option}, print); };
  };
  commands.push_back(
      {.name = "compare",
       .summary = "Group runs by a fact, and set each group against a baseline",
       .examples = "  gpumem compare --by driver.version --where 'gpu.model=*H200*'\n"
                   "  gpumem compare --by driver.version --baseline 570.86 --gate && ./roll-out",
       .options = Options{{"by", "FACT", "A fact, run.id or job.id; by default host.name"},
                          {"baseline", "VALUE", "The group to set the others against"},
                          {"tolerance", "SHARE", "The change that `same` must rule out; by default 0.1"},
                          {"gate", "", "Exit 0 only on pass: 1 on fail, 3 on unknown"}} +
                  series + format_options() + reading,
       .run = compare});
  commands.push_back(
      {.name = "findings",
       .summary = "What is wrong with which GPU, and what to do about it",
       .examples = "  gpumem findings --severity warn --where label.rack=a3",
       .options = Options{{"severity", "LEVEL", "At least this grave: info, warn or fail"}} + reading,
       .run = listing("/v1/findings", "severity", print_findings)});
  commands.push_back(
      {.name = "acknowledge",
       .summary = "Keep a known finding from failing checks until it worsens",
       .examples = "  gpumem acknowledge 8c1f2a90d3b4e567 --note 'riser on order'",
       .options =
           Options{
               {.name = "finding", .value = "ID", .help = "As gpumem findings shows it", .positional = true},
               {"note", "TEXT", "Why, for whoever reads it next"},
               {"undo", "", "Take the acknowledgement back"}} +
           client_options(),
       .run = acknowledge});
  commands.push_back({.name = "history",
                      .summary = "One series over time, with its steps and drifts",
                      .examples = "  gpumem history --series copy.h2d.pinned --where host.name=lab-01",
                      .options = Options{{"series", "NAME", "The series"}} + reading,
                      .run = listing("/v1/history", "series", print_history)});
  commands.push_back({.name = "outliers",
                      .summary = "The GPUs that are behind their peers",
                      .examples = "  gpumem outliers --series 'copy.*'",
                      .options = series + reading,
                      .run = listing("/v1/outliers", "series", print_outliers)});
  commands.push_back({.name = "changes",
                      .summary = "When figures moved, and which facts changed with them",
                      .examples = "  gpumem changes --since 2027-01-01",
                      .options = series + reading,
                      .run = listing("/v1/changes", "series", print_changes)});
  add_check_command(commands);
}

}  // namespace gpumem::cli
