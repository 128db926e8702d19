#include "analysis/compare.hpp"
#include "server/routes.hpp"
#include "storage/history_reader.hpp"

namespace gpumem::server {

void add_analysis_routes(Api& api, const Services& services) {
  api.get("/v1/compare", Scope::read, {"by", "baseline", "series", "where", "since", "until"},
          [&](const Request& request) {
            const analysis::CompareQuery query{.by = request.required("by"),
                                               .baseline = request.param("baseline"),
                                               .filter = request.filter(),
                                               .series = request.params("series")};
            const analysis::Fleet fleet(storage::read_history(services.database, query.filter));
            return Json(analysis::compare(fleet, query));
          });
}

}  // namespace gpumem::server
