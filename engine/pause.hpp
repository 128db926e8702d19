#pragma once

#include <filesystem>

namespace gpumem::engine {

/// Keeps the engine of this data folder off the GPUs, also across restarts, and returns once its worker has
/// gone. Works with or without a daemon. Throws if the folder cannot be written or the worker will not go.
void pause(const std::filesystem::path& data);
void resume(const std::filesystem::path& data);
bool is_paused(const std::filesystem::path& data);

}  // namespace gpumem::engine
