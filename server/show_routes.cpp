#include <format>
#include <mutex>

#include "analysis/figures.hpp"
#include "analysis/roster.hpp"
#include "model/embedded.hpp"
#include "server/analyst.hpp"
#include "server/imports/import.hpp"
#include "server/metrics.hpp"
#include "server/paging.hpp"
#include "server/routes.hpp"
#include "storage/runs.hpp"

namespace gpumem {
std::vector<EmbeddedFile> spec_files();
std::vector<EmbeddedFile> dashboard_files();
}  // namespace gpumem

namespace gpumem::server {
namespace {

/// With trusted types and no policy for making them, no string can become markup or script.
constexpr auto security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

std::string content_type_of(std::string_view name) {
  static const std::map<std::string_view, std::string> types{{"html", "text/html"},
                                                             {"js", "text/javascript"},
                                                             {"css", "text/css"},
                                                             {"svg", "image/svg+xml"},
                                                             {"txt", "text/plain"}};
  return types.at(name.substr(name.rfind('.') + 1)) + "; charset=utf-8";
}

void add_dashboard_routes(Api& api) {
  for (const auto& file : dashboard_files()) {
    const auto path = file.name == "index.html" ? "/" : std::format("/{}", file.name);
    api.get(path, Scope::open, {}, [file](const Request&) {
      Reply reply(std::string(file.content), content_type_of(file.name));
      reply.headers = {{"Content-Security-Policy", security_policy}, {"Referrer-Policy", "no-referrer"}};
      return reply;
    });
  }
}

/// A log that is imported again keeps the date of its first import, and so is the same runs.
void keep_first_dates(storage::Connection& db, std::vector<Run>& runs) {
  for (auto& run : runs) {
    const auto stored = storage::find_run(db, run.id);
    if (stored)
      run.started_at = parse_time(fact_text(Json::parse(storage::run_document(db, *stored))["started_at"]));
  }
}

Reply import_log(const Services& services, const Request& request, std::mutex& dating) {
  imports::Origin origin{.host = request.param("host"), .at = request.time("at")};
  if (origin.host) {
    const Json host = *origin.host;
    Field(host, "host").name();
  }
  auto [runs, notes] = imports::read_log(request.body, origin);
  const std::scoped_lock one_at_a_time(dating);
  services.database.scan([&](storage::Connection& db) { keep_first_dates(db, runs); });
  const auto receipts = take_runs(services, request, runs);
  const auto stored =
      std::ranges::count_if(receipts, [](const Json& one) { return one["status"] == "stored"; });
  return {Json{{"items", runs}, {"receipts", receipts}, {"stored", stored}, {"notes", notes}},
          stored > 0 ? 201 : 200};
}

Reply list_figures(const Services& services, const Request& request) {
  const auto fleet = services.analyst.current();
  const auto circumstances = circumstances_of(services);
  const analysis::Focus focus{.filter = request.filter(),
                              .departed = analysis::Roster(*fleet, circumstances).departed()};
  return page(request, 100, analysis::find_standings(*fleet, focus).gpus,
              [&](const auto* profile) { return analysis::figures_item(*fleet, *profile); });
}

}  // namespace

void add_show_routes(Api& api, const Services& services) {
  add_dashboard_routes(api);
  api.get("/openapi.yaml", Scope::read, {}, [](const Request&) {
    return Reply(std::string(spec_files().front().content), "application/yaml");
  });
  api.get("/metrics", Scope::read, {}, [&services, started_at = now()](const Request&) {
    return Reply(metrics_text(services, started_at), "text/plain; version=0.0.4; charset=utf-8");
  });
  api.get("/v1/figures", Scope::read, {"where", "limit", "cursor"},
          [&](const Request& request) { return list_figures(services, request); });
  api.post("/v1/imports", Scope::report, {"host", "at"},
           [&services, dating = std::make_shared<std::mutex>()](const Request& request) {
             return import_log(services, request, *dating);
           });
}

}  // namespace gpumem::server
