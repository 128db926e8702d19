#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

/// `init`, `backup` and `restore`.
void add_upkeep_commands(Commands& commands);
/// `manual` and `completion`, which describe the commands that `all` returns.
void add_manual_commands(Commands& commands, Commands (*all)());

}  // namespace gpumem::cli
