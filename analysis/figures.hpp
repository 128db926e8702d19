#pragma once

#include "analysis/fleet.hpp"

namespace gpumem::analysis {

/// Where one GPU stands, in the shape of a run document: its facts, the latest figure of each series with its
/// time and any physical ceiling, and why the others have none.
Json figures_item(const Fleet& fleet, const Profile& profile);

}  // namespace gpumem::analysis
