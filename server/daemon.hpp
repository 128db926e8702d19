#pragma once

#include <functional>

#include "server/settings.hpp"

namespace gpumem::server {

/// Runs the daemon until `until_told_to_stop` returns. Throws if it cannot start.
void serve(const Settings& settings, const std::function<void()>& until_told_to_stop);

}  // namespace gpumem::server
