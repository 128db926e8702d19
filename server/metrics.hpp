#pragma once

#include <string>

#include "model/time.hpp"

namespace gpumem::server {

struct Services;

/// What `/metrics` serves, in Prometheus's text format. It reads what is stored, and measures nothing.
std::string metrics_text(const Services& services, Time started_at);

}  // namespace gpumem::server
