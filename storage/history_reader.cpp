#include "storage/history_reader.hpp"

#include <cstring>
#include <limits>
#include <map>
#include <set>

#include "storage/run_search.hpp"

namespace gpumem::storage {
namespace {

class Reader {
 public:
  Reader(Connection& db, FactSets& fact_sets) : db_(db), fact_sets_(fact_sets) {}

  void add(RunNumber run) {
    auto row = db_.query(
        "SELECT id, job, at, fact_set, readings, series, gaps, figures FROM runs WHERE seq = ?", {run});
    row.next();
    RunRecord record{.id = row.text(0),
                     .job = row.text(1),
                     .started_at = row.time(2),
                     .facts = fact_sets_.get(db_, row.integer(3)),
                     .readings = row.text(4),
                     .series = series(row.integer(5)),
                     .gaps = gaps(row.integer(6))};
    const auto figures = row.bytes(7);
    record.values.resize(figures.size() / sizeof(double));
    if (!figures.empty()) std::memcpy(record.values.data(), figures.data(), figures.size());
    builder_.add(std::move(record));
  }

  History build() { return builder_.build(); }

 private:
  std::vector<Measurement> list(std::int64_t id) {
    std::vector<Measurement> measurements;
    for (auto& item : Json::parse(db_.text("SELECT list FROM lists WHERE id = ?", {id}).value())) {
      if (!item.contains("status")) item["value"] = 1;
      measurements.push_back(parse_measurement(Field(item, "")));
    }
    return measurements;
  }

  SeriesList series(std::int64_t id) {
    auto& known = series_[id];
    if (known) return known;
    std::vector<SeriesId> ids;
    for (const auto& measurement : list(id)) ids.push_back(builder_.series_id(SeriesKey::of(measurement)));
    return known = builder_.series_list(std::move(ids));
  }

  std::vector<Gap> gaps(std::int64_t id) {
    const auto [known, is_new] = gaps_.try_emplace(id);
    if (is_new) known->second = builder_.gaps(list(id));
    return known->second;
  }

  Connection& db_;
  FactSets& fact_sets_;
  HistoryBuilder builder_;
  std::map<std::int64_t, SeriesList> series_;
  std::map<std::int64_t, std::vector<Gap>> gaps_;
};

}  // namespace

History read_history(Database& database, const Filter& filter) {
  return database.scan([&](Connection& db) {
    auto& fact_sets = database.fact_sets();
    std::set<RunNumber> runs;
    for (auto track = db.query("SELECT fact_set, series FROM tracks"); track.next();) {
      auto row = db.query(
          "SELECT seq FROM runs WHERE fact_set = ? AND series = ? ORDER BY at DESC, seq DESC LIMIT ?",
          {track.integer(0), track.integer(1), history_window});
      while (row.next()) runs.insert(row.integer(0));
    }
    if (filter.since || filter.until || filter.patterns.contains("run.id") ||
        filter.patterns.contains("job.id")) {
      const auto all = std::numeric_limits<std::size_t>::max();
      for (const auto& found : search_runs(db, fact_sets, filter, all)) runs.insert(found.run);
    }
    Reader reader(db, fact_sets);
    for (const auto run : runs) reader.add(run);
    return reader.build();
  });
}

}  // namespace gpumem::storage
