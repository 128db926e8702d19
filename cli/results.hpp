#pragma once

#include "cli/page.hpp"

namespace gpumem::cli {

/// What is told of some machines, in lists as the API gives them.
struct Results {
  Json runs = Json::array();  ///< Run documents, or items of `/v1/figures`.
  Json findings = Json::array();
  Json not_judged = Json::array();
  Json advice = Json::array();
};

/// Host by host: the figures of its runs side by side, and its findings and advice.
void show_results(Page& page, const Results& results);
/// The facts of a host's GPUs, side by side.
void show_set_up(Page& page, const Json& runs);

/// One record for each measurement.
void print_csv_of_runs(const Json& runs, bool with_heading);

/// One record for each group and series, the missing ones too.
void print_csv_of_comparison(const Json& comparison);

}  // namespace gpumem::cli
