#include <cstring>
#include <format>
#include <fstream>
#include <iostream>
#include <set>
#include <sstream>
#include <utility>

#include "analysis/words.hpp"
#include "cli/check_command.hpp"
#include "cli/common_options.hpp"
#include "cli/local.hpp"
#include "cli/show_commands.hpp"
#include "model/error.hpp"
#include "model/printable.hpp"
#include "server/imports/text.hpp"

namespace gpumem::cli {
namespace {

using imports::JsonSpan;

constexpr std::string_view empty_export = "[]\n";
constexpr std::size_t batch_bytes = std::size_t{2} << 20;

std::string read_input(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw InvalidInput(std::string("cannot be read: ") + std::strerror(file ? EISDIR : errno));
  std::ostringstream content;
  content << file.rdbuf();
  return imports::decode(std::move(content).str());
}

/// Empty if the text is some other tool's.
std::optional<std::vector<JsonSpan>> run_documents(const std::string& text) {
  if (text == empty_export) return std::vector<JsonSpan>{};
  auto spans =
      text.find("\"measurements\"") == text.npos ? std::vector<JsonSpan>{} : imports::json_objects(text);
  return spans.empty() ? std::nullopt : std::optional(std::move(spans));
}

/// An object is a run, or a job or a page of the API that holds some.
std::vector<Run> runs_in(const JsonSpan& span) {
  try {
    const auto json = parse_json(span.text);
    const Field field(json, "");
    const auto list =
        field.find("measurements") ? std::nullopt : field.find(json.contains("runs") ? "runs" : "items");
    std::vector<Run> runs;
    for (const auto& item : list ? list->items(SIZE_MAX) : std::vector{field})
      runs.push_back(parse_run(item));
    return runs;
  } catch (const InvalidInput& error) {
    imports::Line{span.line}.fail(error.what());
  }
}

struct Receipts {
  Json items = Json::array();  ///< `id` and `status`.
  Json notes = Json::array();
};

/// The whole file is checked before any of it is sent, and then sent in parts that the API takes.
Receipts post_documents(server::HttpClient& client, const std::vector<JsonSpan>& spans) {
  std::vector<std::string> batches;
  for (const auto& span : spans) {
    for (const auto& run : runs_in(span)) {
      if (batches.empty() || batches.back().size() > batch_bytes) batches.emplace_back();
      batches.back() += (batches.back().empty() ? "[" : ",") + dump_json(run);
    }
  }
  Receipts receipts;
  for (const auto& batch : batches) {
    auto reply = client.parse_reply(client.send("POST", "/v1/runs", {}, batch + "]"));
    for (auto& item : reply["items"]) receipts.items.push_back(std::move(item));
  }
  return receipts;
}

Receipts import_file(server::HttpClient& client, const std::string& path, const Arguments& arguments) {
  const auto text = read_input(path);
  auto query = query_of(arguments, {"host", "at"});
  if (const auto spans = run_documents(text)) {
    if (!query.empty())
      throw InvalidInput("run documents carry their own host and time; leave out --host and --at");
    return post_documents(client, *spans);
  }
  if (arguments.text("at") == "mtime" && path != "-") {
    const auto changed = std::chrono::file_clock::to_sys(std::filesystem::last_write_time(path));
    query.find("at")->second = format_time(std::chrono::floor<std::chrono::seconds>(changed));
  }
  const auto reply = client.parse_reply(client.send("POST", "/v1/imports", query, text));
  return {reply["receipts"], reply["notes"]};
}

void print_receipts(const std::string& path, const Receipts& receipts) {
  const auto count = [&](const char* status) {
    return static_cast<std::size_t>(
        std::ranges::count_if(receipts.items, [&](const Json& item) { return item["status"] == status; }));
  };
  auto line = std::format("{}: {} stored", path, analysis::counted(count("stored"), "run"));
  if (count("duplicate") > 0) line += std::format(", {} there already", count("duplicate"));
  if (count("deleted") > 0)
    line += std::format(", {} deleted earlier and not brought back", count("deleted"));
  print_line(line);
  for (const auto& note : receipts.notes) print_line("  " + cell(note));
}

std::vector<std::string> files_of(const Arguments& arguments) {
  auto files = arguments.all("files");
  if (files.empty()) throw InvalidInput("files: name at least one, or - for standard input; see --help");
  return files;
}

int import_files(const Arguments& arguments) {
  auto client = connect(arguments);
  auto outcomes = Json::array();
  int status = 0;
  for (const auto& path : files_of(arguments)) {
    const auto refuse = [&](const std::exception& error) {
      std::cerr << "gpumem: " << printable(path + ": " + error.what()) << '\n';
      outcomes.push_back({{"file", path}, {"error", error.what()}});
      status = 1;
    };
    try {
      const auto receipts = import_file(client, path, arguments);
      outcomes.push_back({{"file", path}, {"receipts", receipts.items}, {"notes", receipts.notes}});
      if (!arguments.flag("json")) print_receipts(path, receipts);
    } catch (const InvalidInput& error) {
      refuse(error);
    } catch (const server::Refused& error) {
      refuse(error);
    }
  }
  if (arguments.flag("json")) print_json({{"items", outcomes}});
  return status;
}

int export_runs(const Arguments& arguments) {
  const auto format = arguments.text("format").value_or("json");
  if (format != "json" && format != "csv")
    throw InvalidInput("format: must be json or csv, not " + quote(format));
  auto client = connect(arguments);
  auto query = query_of(arguments, {"where", "since", "until"});
  query.emplace("limit", "1000");
  // One array with a run on each line. An export that broke off lacks its bracket, and `import` notices.
  const char* separator = "[\n";
  for (bool is_first = true;; is_first = false) {
    const auto page = client.get("/v1/runs", query);
    if (format == "csv") {
      print_csv_of_runs(page["items"], is_first);
    } else {
      for (const auto& run : page["items"])
        std::cout << std::exchange(separator, ",\n") << run.dump(-1, ' ', true);
    }
    if (page["next"].is_null()) break;
    query.erase("cursor");
    query.emplace("cursor", page["next"]);
  }
  if (format == "json") std::cout << (*separator == '[' ? empty_export : "\n]\n");
  if (!std::cout.flush()) throw std::runtime_error("could not write all of the export");
  return 0;
}

Results results_of_files(const Arguments& arguments) {
  std::vector<Run> runs;
  std::set<std::string> ids;
  const auto host = arguments.text("host");
  for (const auto& path : files_of(arguments)) {
    try {
      const auto text = read_input(path);
      const auto spans = run_documents(text);
      if (!spans) throw InvalidInput("holds no run documents; for another tool's log, use gpumem import");
      for (const auto& span : *spans) {
        for (auto& run : runs_in(span)) {
          if ((!host || run.facts["host.name"] == *host) && ids.insert(run.id).second)
            runs.push_back(std::move(run));
        }
      }
    } catch (const InvalidInput& error) {
      throw InvalidInput(path + ": " + error.what());
    }
  }
  return judge_here(runs);
}

Results results_of_host(const Arguments& arguments, const std::string& host) {
  auto client = connect(arguments);
  auto results = verdicts_on(client, "host.name=" + host);
  results.runs = client.list("/v1/figures", {{"where", "host.name=" + host}});
  // As in `gpumem check`, other tools' logs count only where the host has no runs of ours.
  const auto is_imported = [](const Json& item) {
    const auto source = item.value("source", "gpumem");
    return source != "gpumem" && source != "simulated";
  };
  std::set<Json> measured;
  for (const auto& item : results.runs) {
    if (!is_imported(item)) measured.insert(item["host"]);
  }
  for (auto* list : {&results.runs, &results.findings, &results.not_judged, &results.advice}) {
    std::erase_if(list->get_ref<Json::array_t&>(),
                  [&](const Json& item) { return is_imported(item) && measured.contains(item["host"]); });
  }
  return results;
}

/// Silence is never health: what could not be judged keeps a report from passing.
std::string verdict_of(const Results& results) {
  const auto has_open = [&](const char* severity) {
    return std::ranges::any_of(results.findings, [&](const Json& one) {
      return one["severity"] == severity && one["acknowledged"].is_null();
    });
  };
  const bool has_gpu =
      std::ranges::any_of(results.runs, [](const Json& run) { return !run["gpu"].is_null(); });
  if (has_open("fail")) return "fail";
  if (!results.not_judged.empty() || !has_gpu) return "unknown";
  return has_open("warn") ? "warn" : "pass";
}

void print_report(const Results& results, const std::string& verdict, Format format) {
  static const std::map<std::string, std::string> meanings{
      {"pass", "every GPU was judged, and no fault is open"},
      {"warn", "see the findings"},
      {"fail", "see the findings"},
      {"unknown", "there is no GPU, or one could not be judged"}};
  std::map<std::string, Json> hosts;
  std::set<std::string> days;
  for (const auto& run : results.runs) {
    hosts[run["host"]].push_back(run);
    for (const auto& measurement : run["measurements"]) days.insert(cell(measurement["at"]).substr(0, 10));
  }
  Page page(format, "Acceptance report: " +
                        (hosts.size() == 1 ? hosts.begin()->first : analysis::counted(hosts.size(), "host")));
  const auto dates = days.empty()       ? "never"
                     : days.size() == 1 ? *days.begin()
                                        : "from " + *days.begin() + " to " + *days.rbegin();
  const auto show_verdict = [&] { page.item(verdict, meanings.at(verdict) + ". Measured " + dates + "."); };
  if (page.is_read_from_the_top()) show_verdict();
  show_results(page, results);
  if (!page.is_read_from_the_top()) {
    page.heading("Verdict");
    return show_verdict();
  }
  for (const auto& [host, runs] : hosts) {
    page.heading("Set-up of " + host);
    show_set_up(page, runs);
  }
  page.paragraph("Made by gpumem " GPUMEM_VERSION " at " +
                 format_time(std::chrono::floor<std::chrono::seconds>(now())) + ".");
}

int report(const Arguments& arguments) {
  const auto format = format_of(arguments);
  const auto host = arguments.text("host");
  const auto results = host && arguments.all("files").empty() ? results_of_host(arguments, *host)
                                                              : results_of_files(arguments);
  if (results.runs.empty())
    throw InvalidInput(host ? "host: " + quote(*host) + " has no runs; measure it with gpumem run"
                            : "files: they hold no runs");
  const auto verdict = verdict_of(results);
  if (arguments.flag("json")) {
    print_json({{"verdict", verdict},
                {"figures", results.runs},
                {"findings", results.findings},
                {"not_judged", results.not_judged},
                {"advice", results.advice}});
  } else if (format == Format::csv) {
    print_csv_of_runs(results.runs, true);
  } else {
    print_report(results, verdict, format);
  }
  if (!arguments.flag("gate")) return 0;
  return verdict == "fail" ? 1 : verdict == "unknown" ? unknown_status : 0;
}

Option files_option(const char* help) {
  return {.name = "files", .value = "FILE", .help = help, .count = Count::many, .positional = true};
}

}  // namespace

Command report_command() {
  return {.name = "report",
          .summary = "Print latest figures, findings and advice, from files or for a host",
          .examples = "  gpumem report runs.json\n  gpumem report --host lab-01 --format html > lab-01.html",
          .options = Options{files_option("Run documents, read with no daemon; - is standard input"),
                             {"host", "NAME", "Only this host; with no files, from the daemon"},
                             {"gate", "", "Exit 1 if the verdict is fail, and 3 if it is unknown"}} +
                     format_options() + client_options(),
          .run = report};
}

Command import_command() {
  return {.name = "import",
          .summary = "Store run documents, or logs of nvbandwidth, bandwidthTest and BabelStream",
          .examples =
              "  gpumem import runs.json\n  gpumem import --host lab-01 --at mtime logs/*.txt\n  nvbandwidth "
              "| gpumem import -",
          .options =
              Options{files_option("What to import; - is standard input"),
                      {"host", "NAME", "The machine that the logs are from, if they do not say"},
                      {"at", "TIME",
                       "When they were made: a date, a time, or mtime for each file's own; by default now"}} +
              client_options(),
          .run = import_files};
}

Command export_command() {
  return {.name = "export",
          .summary = "Write stored runs to standard output, for gpumem import or a spreadsheet",
          .examples =
              "  gpumem export > runs.json\n  gpumem export --where host.name=lab-01 --since 2027-01-01 "
              "--format csv",
          .options =
              filter_options() + Options{{"format", "FORM", "json (the default) or csv"}} + client_options(),
          .run = export_runs};
}

}  // namespace gpumem::cli
