#pragma once

#include <filesystem>
#include <string>

#include "cli/command.hpp"
#include "server/http_client.hpp"

namespace gpumem::cli {

// Groups of options that several commands take, each with what reads it.

/// `--url`, the credentials and `--json`.
Options client_options();
server::HttpClient connect(const Arguments& arguments);

/// The token and TLS, for talking to a daemon at this URL.
Options credential_options();
server::Endpoint endpoint_at(const std::string& url, const Arguments& arguments);

/// `--where`, `--since` and `--until`.
Options filter_options();
/// The query that has each of these options that was given, under its own name.
server::Query query_of(const Arguments& arguments, const std::vector<std::string>& names);

/// What to measure, and where.
Options job_options();
/// The fields of a job's body that were given.
Json job_body(const Arguments& arguments);

/// `--data` and `--config`.
Options folder_options();
std::filesystem::path data_folder(const Arguments& arguments);

/// `gpumem-worker`, which lies beside this program.
std::filesystem::path worker_program();

/// As plain UTF-8, however it was saved. Throws InvalidInput.
std::string read_text_file(const std::string& path);

}  // namespace gpumem::cli
