#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

/// Nagios's exit status for what cannot be told.
constexpr int unknown_status = 3;

void add_check_command(Commands& commands);

}  // namespace gpumem::cli
