#pragma once

#include <filesystem>

namespace gpumem::storage {

// Both make a private file that appears whole or not at all, replace nothing, and throw StorageError.

/// Copies one snapshot of the folder's database, of whatever version, without holding up a daemon.
void back_up(const std::filesystem::path& folder, const std::filesystem::path& file);

/// Makes the backup the database of a folder that has none. A hub gets a new identity, so that agents
/// deliver again what the backup lacks. An agent keeps the one by which its hub knows it.
void restore(const std::filesystem::path& file, const std::filesystem::path& folder);

}  // namespace gpumem::storage
