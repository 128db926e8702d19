#include "storage/schedules.hpp"

namespace gpumem::storage {

std::vector<StoredSchedule> read_schedules(Connection& db) {
  std::vector<StoredSchedule> schedules;
  for (auto row = db.query("SELECT id, definition, from_hub, handled_until FROM schedules ORDER BY rowid");
       row.next();) {
    schedules.push_back({row.text(0), row.json(1), row.integer(2) != 0, row.time(3)});
  }
  return schedules;
}

void save_schedule(Connection& db, const StoredSchedule& schedule) {
  db.execute(
      "INSERT INTO schedules VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET definition = ?2, "
      "handled_until = ?4",
      {schedule.id, dump_json(schedule.definition), schedule.from_hub, schedule.handled_until});
}

void delete_schedule(Connection& db, const std::string& id) {
  db.execute("DELETE FROM schedules WHERE id = ?", {id});
}

}  // namespace gpumem::storage
