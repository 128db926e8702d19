#pragma once

#include "server/routes.hpp"

namespace gpumem::server {

void add_advice_routes(Api& api, const Services& services);

}  // namespace gpumem::server
