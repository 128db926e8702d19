#include "model/embedded.hpp"
#include "server/routes.hpp"

namespace gpumem {
std::vector<EmbeddedFile> spec_files();
}

namespace gpumem::server {

void add_show_routes(Api& api, const Services&) {
  api.get("/openapi.yaml", Scope::read, {}, [](const Request&) {
    return Reply(std::string(spec_files().front().content), "application/yaml");
  });
}

}  // namespace gpumem::server
