#include "analysis/figures.hpp"
#include "analysis/roster.hpp"
#include "server/analyst.hpp"
#include "server/metrics.hpp"
#include "server/paging.hpp"
#include "server/routes.hpp"

namespace gpumem::server {
namespace {

Reply list_figures(const Services& services, const Request& request) {
  const auto fleet = services.analyst.current();
  const auto circumstances = circumstances_of(services);
  const analysis::Focus focus{.filter = request.filter(),
                              .departed = analysis::Roster(*fleet, circumstances).departed()};
  return page(request, 100, analysis::find_standings(*fleet, focus).gpus,
              [&](const auto* profile) { return analysis::figures_item(*fleet, *profile); });
}

}  // namespace

void add_figure_routes(Api& api, const Services& services) {
  api.get("/metrics", Scope::read, {}, [&services, started_at = now()](const Request&) {
    return Reply(metrics_text(services, started_at), "text/plain; version=0.0.4; charset=utf-8");
  });
  api.get("/v1/figures", Scope::read, {"where", "limit", "cursor"},
          [&](const Request& request) { return list_figures(services, request); });
}

}  // namespace gpumem::server
