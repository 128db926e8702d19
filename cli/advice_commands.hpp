#pragma once

#include "cli/command.hpp"

namespace gpumem::cli {

void add_advice_commands(Commands& commands);

}  // namespace gpumem::cli
