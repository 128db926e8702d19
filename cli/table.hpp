#pragma once

#include <string>
#include <vector>

#include "model/json.hpp"

namespace gpumem::cli {

/// Aligned columns for a terminal. No cell can move the cursor, whatever it holds.
class Table {
 public:
  /// A heading that starts with `>` aligns its column to the right.
  explicit Table(std::vector<std::string> headings);

  void add(std::vector<std::string> cells);
  bool empty() const { return rows_.size() == 1; }
  void print() const;

 private:
  std::vector<bool> to_the_right_;
  std::vector<std::vector<std::string>> rows_;
};

/// A value as a cell shows it: a figure to four digits, a list with commas, and null as a dash.
std::string cell(const Json& value);

/// Prints one line, with the same care as a table takes.
void print_line(const std::string& line = "");
void print_json(const Json& json);

}  // namespace gpumem::cli
