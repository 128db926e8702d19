#include <format>

#include "cli/common_options.hpp"
#include "cli/table.hpp"

namespace gpumem::cli {
namespace {

void print_run(const Json& run) {
  const auto& facts = run["facts"];
  auto title = cell(facts["host.name"]);
  if (facts.contains("gpu.model")) {
    title += std::format(", GPU {}: {}", cell(facts.value("gpu.index", Json())), cell(facts["gpu.model"]));
  }
  if (facts["source"] != "gpumem") title += " (" + cell(facts["source"]) + ")";
  print_line(title + ", run " + cell(run["id"]));

  Table table({"SERIES", ">VALUE", "UNIT"});
  std::map<std::string, std::vector<std::string>> not_measured;
  for (const auto& measurement : run["measurements"]) {
    const auto series = cell(measurement["series"]);
    if (measurement.contains("status")) {
      not_measured[cell(measurement["status"]) + ": " + cell(measurement["reason"])].push_back(series);
    } else {
      table.add({series, cell(measurement["value"]), cell(measurement["unit"])});
    }
  }
  if (!table.empty()) table.print();
  for (const auto& [why, series] : not_measured) {
    constexpr std::size_t most_named = 3;
    const auto which = series.size() <= most_named
                           ? join(series)
                           : std::format("{} and {} more series", series.front(), series.size() - 1);
    print_line(which + " " + why);
  }
  print_line();
}

void print_job(const Json& job) {
  for (const auto& run : job["runs"]) print_run(run);
  for (const auto& host : job["hosts"]) {
    if (host["status"] == "succeeded") continue;
    print_line(std::format("{} {}: {}", cell(host["name"]), cell(host["status"]), cell(host["reason"])));
  }
  print_line(std::format("Job {} {}", cell(job["id"]), cell(job["status"])));
}

int run(const Arguments& arguments) {
  auto body = job_body(arguments);
  if (const auto if_busy = arguments.text("if-busy")) body["if_busy"] = *if_busy;
  if (const auto wait = arguments.duration("busy-wait")) {
    body["busy_wait_s"] = std::chrono::ceil<std::chrono::seconds>(*wait).count();
  }
  auto client = connect(arguments);
  const server::Query waiting{{"wait", "30"}};
  auto job = client.post("/v1/jobs", body, waiting);
  while (job["finished_at"].is_null()) job = client.get("/v1/jobs/" + cell(job["id"]), waiting);
  arguments.flag("json") ? print_json(job) : print_job(job);
  return job["status"] == "succeeded" ? 0 : 1;
}

}  // namespace

void add_show_commands(Commands& commands) {
  commands.push_back(
      {.name = "run",
       .summary = "Measure, and print the results; exits 0 if every target was measured",
       .examples =
           "  gpumem run --suite link\n  gpumem run --hosts 'lab-*' --benchmarks 'copy.*.pinned' --repeat 5",
       .options = job_options() +
                  Options{{"if-busy", "WHAT", "If others use a GPU: skip (the default), wait or run"},
                          {"busy-wait", "TIME", "How long to wait for a busy GPU; by default 10m"}} +
                  client_options(),
       .run = run});
}

}  // namespace gpumem::cli
