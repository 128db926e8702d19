#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

void add_advice_commands(Commands& commands);
void add_selftest_command(Commands& commands);

}  // namespace gpumem::cli
