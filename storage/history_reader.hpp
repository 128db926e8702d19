#pragma once

#include "model/filter.hpp"
#include "model/history.hpp"
#include "storage/database.hpp"

namespace gpumem::storage {

/// At least the runs that a query with this filter uses, and their neighbours in time, which tell the noise.
History read_history(Database& database, const Filter& filter);

}  // namespace gpumem::storage
