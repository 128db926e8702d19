#include "storage/judgements.hpp"

namespace gpumem::storage {

std::map<std::string, Acknowledgement> read_acknowledgements(Connection& db) {
  std::map<std::string, Acknowledgement> all;
  for (auto row = db.query("SELECT finding, document FROM acknowledgements"); row.next();) {
    const auto document = row.json(1);
    all[row.text(0)] = parse_acknowledgement(Field(document, ""));
  }
  return all;
}

void store_acknowledgement(Connection& db, const Acknowledgement& acknowledgement) {
  db.execute("REPLACE INTO acknowledgements VALUES (?, ?)",
             {acknowledgement.finding, dump_json(acknowledgement)});
}

bool delete_acknowledgement(Connection& db, const std::string& finding) {
  return db.execute("DELETE FROM acknowledgements WHERE finding = ?", {finding}) > 0;
}

std::vector<Baseline> read_baselines(Connection& db) {
  std::vector<Baseline> all;
  for (auto row = db.query("SELECT document FROM baselines ORDER BY id"); row.next();) {
    const auto document = row.json(0);
    all.push_back(parse_baseline(Field(document, "")));
  }
  return all;
}

void store_baseline(Connection& db, const Baseline& baseline) {
  db.execute("INSERT INTO baselines VALUES (?, ?)", {baseline.id, dump_json(baseline)});
}

bool delete_baseline(Connection& db, const std::string& id) {
  return db.execute("DELETE FROM baselines WHERE id = ?", {id}) > 0;
}

}  // namespace gpumem::storage
