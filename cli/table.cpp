#include "cli/table.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <iostream>

#include "model/printable.hpp"
#include "model/text.hpp"

namespace gpumem::cli {
namespace {

std::size_t characters_in(const std::string& text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string figure(double value) {
  const double size = std::abs(value);
  if (size < 1e-4 || size >= 1e12) return std::format("{:.4g}", value);
  return std::format("{:.{}f}", value, std::max(0, 3 - static_cast<int>(std::floor(std::log10(size)))));
}

}  // namespace

Table::Table(std::vector<std::string> headings) {
  for (auto& heading : headings) {
    to_the_right_.push_back(heading.starts_with('>'));
    if (to_the_right_.back()) heading.erase(0, 1);
  }
  add(std::move(headings));
}

void Table::add(std::vector<std::string> cells) {
  cells.resize(to_the_right_.size());
  for (auto& text : cells) text = printable(text);
  rows_.push_back(std::move(cells));
}

void Table::print() const {
  std::vector<std::size_t> widths(to_the_right_.size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters_in(row[i]));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - characters_in(row[i]), ' ');
      line += (to_the_right_[i] ? padding + row[i] : row[i] + padding) + "  ";
    }
    print_line(line.erase(line.find_last_not_of(' ') + 1));
  }
}

std::string cell(const Json& value) {
  if (value.is_null()) return "-";
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) return figure(value.get<double>());
  if (!value.is_array()) return dump_json(value);
  std::vector<std::string> items;
  for (const auto& item : value) items.push_back(cell(item));
  return items.empty() ? "-" : join(items);
}

void print_line(const std::string& line) { std::cout << printable(line) << '\n'; }

void print_json(const Json& json) {
  std::cout << json.dump(2, ' ', true, Json::error_handler_t::replace) << '\n';
}

}  // namespace gpumem::cli
