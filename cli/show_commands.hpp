#pragma once

#include "cli/results.hpp"
#include "server/http_client.hpp"

namespace gpumem::cli {

Command run_command();
Command report_command();
Command import_command();
Command export_command();

/// A daemon's findings and advice for the GPUs that fit a condition.
Results verdicts_on(server::HttpClient& client, const std::string& where);
/// A reply holds only the first runs of a very large job.
Json with_all_runs(server::HttpClient& client, Json job);
/// In the form that the arguments ask for. `judge` is called only if that form has findings and advice.
void print_job(const Json& job, const Arguments& arguments, const std::function<Results()>& judge);

}  // namespace gpumem::cli
