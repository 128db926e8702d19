#pragma once

#include "analysis/fleet.hpp"
#include "model/catalogue.hpp"
#include "model/json_writer.hpp"

namespace gpumem::analysis {

/// Writes where one GPU stands, in the shape of a run document: its facts, the latest figure of each series
/// with its time and any physical ceiling, and why the others have none.
class FigureWriter {
 public:
  /// For the series that fit one of the patterns, or all.
  explicit FigureWriter(const Fleet& fleet, const std::vector<std::string>& patterns = {});
  void write(JsonWriter& out, const Profile& profile) const;

 private:
  struct Column {
    SeriesId id;
    std::string title;
    std::optional<Series> known;
  };

  const Fleet& fleet_;
  std::vector<Column> columns_;
};

}  // namespace gpumem::analysis
