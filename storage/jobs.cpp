#include "storage/jobs.hpp"

#include <set>

namespace gpumem::storage {
namespace {

std::vector<Job> select_jobs(Connection& db, const std::string& rest, Parameters parameters) {
  std::vector<Job> jobs;
  auto row = db.query(
      "SELECT id, request, schedule, created_at, owed_to_hub, status, finished_at, seq FROM jobs " + rest,
      parameters);
  while (row.next()) {
    jobs.push_back({.id = row.text(0),
                    .request = row.json(1),
                    .schedule = row.is_null(2) ? std::nullopt : std::optional(row.text(2)),
                    .created_at = row.time(3),
                    .owed_to_hub = row.integer(4) != 0,
                    .status = row.choice<JobStatus>(5),
                    .finished_at = row.maybe_time(6),
                    .number = row.integer(7)});
  }
  return jobs;
}

std::vector<Task> select_tasks(Connection& db, const std::string& rest, Parameters parameters = {}) {
  std::vector<Task> tasks;
  auto row = db.query(
      "SELECT job, host, local, gpus, not_before, not_after, status, reason, started_at, finished_at FROM "
      "tasks " +
          rest,
      parameters);
  while (row.next()) {
    tasks.push_back({.job = row.text(0),
                     .host = row.text(1),
                     .local = row.integer(2) != 0,
                     .gpus = row.json(3).get<std::vector<std::string>>(),
                     .not_before = row.maybe_time(4),
                     .not_after = row.maybe_time(5),
                     .status = row.choice<JobStatus>(6),
                     .reason = row.text(7),
                     .started_at = row.maybe_time(8),
                     .finished_at = row.maybe_time(9)});
  }
  return tasks;
}

template <class Row>
std::optional<Row> only(std::vector<Row> rows) {
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

JobStatus combine(const std::set<JobStatus>& tasks) {
  using enum JobStatus;
  if (tasks.size() == 1 && !tasks.contains(unreachable)) return *tasks.begin();
  if (tasks.contains(queued) || tasks.contains(running)) return running;
  if (tasks.contains(cancelled)) return cancelled;
  return tasks.contains(succeeded) || tasks.contains(partial) ? partial : failed;
}

void update_job_status(Connection& db, const std::string& job) {
  // One probe of the index for each status that occurs, however many hosts the job has.
  std::set<JobStatus> found;
  std::optional<std::string> name = "";
  while ((name = db.text("SELECT min(status) FROM tasks WHERE job = ? AND status > ?", {job, name}))) {
    found.insert(enum_named<JobStatus>(*name).value());
  }
  const auto status = combine(found);
  db.execute("UPDATE jobs SET status = ?2, finished_at = max(?3, created_at) WHERE id = ?1 AND status <> ?2",
             {job, status, is_open(status) ? std::nullopt : std::optional(now())});
}

}  // namespace

void add_job(Connection& db, const Job& job, const std::vector<Task>& tasks) {
  db.execute(
      "INSERT OR IGNORE INTO jobs (id, request, schedule, status, created_at, owed_to_hub) "
      "VALUES (?, ?, ?, 'queued', ?, ?)",
      {job.id, dump_json(job.request), job.schedule, job.created_at, job.owed_to_hub});
  for (const auto& task : tasks) {
    db.execute(
        "INSERT OR IGNORE INTO tasks (job, host, local, gpus, not_before, not_after) SELECT ?1, ?2, ?3, ?4, "
        "?5, ?6 "
        "WHERE NOT (?3 AND EXISTS (SELECT 1 FROM tasks WHERE job = ?1 AND local))",
        {job.id, task.host, task.local, dump_json(task.gpus), task.not_before, task.not_after});
  }
  update_job_status(db, job.id);
}

void set_task_status(Connection& db, const Task& task, JobStatus status, const std::string& reason) {
  db.execute(
      "UPDATE tasks SET status = ?3, reason = ?4, started_at = iif(?3 = 'running', ?5, started_at), "
      "finished_at = iif(?6, NULL, max(?5, coalesce(started_at, 0))) WHERE job = ?1 AND host = ?2",
      {task.job, task.host, status, reason, now(), is_open(status)});
  update_job_status(db, task.job);
  if (is_open(status)) return;
  // A firing that lies in the future was made by a clock that has since been set back.
  db.execute(
      "INSERT INTO schedule_outcomes SELECT schedule, host, tasks.seq, created_at FROM tasks "
      "JOIN jobs ON jobs.id = job JOIN schedules ON schedules.id = schedule WHERE job = ?1 AND host = ?2 "
      "ON CONFLICT DO UPDATE SET task = excluded.task, fired_at = excluded.fired_at "
      "WHERE excluded.fired_at >= fired_at OR fired_at > ?3",
      {task.job, task.host, now()});
}

std::optional<Job> find_job(Connection& db, const std::string& id) {
  return only(select_jobs(db, "WHERE id = ?", {id}));
}

std::vector<Job> search_jobs(Connection& db, const JobSearch& search) {
  return select_jobs(
      db,
      std::string("WHERE seq < ?1 AND created_at >= ?2 AND created_at < ?3") +
          (search.status ? " AND status = ?4" : "") + (search.schedule ? " AND schedule = ?5" : "") +
          " ORDER BY seq DESC LIMIT ?6",
      {search.before, search.dates.since.value_or(Time::min()), search.dates.until.value_or(Time::max()),
       search.status, search.schedule, search.limit});
}

std::map<JobStatus, std::int64_t> count_tasks(Connection& db, const std::string& job) {
  std::map<JobStatus, std::int64_t> counts;
  for (auto row = db.query("SELECT status, count(*) FROM tasks WHERE job = ? GROUP BY status", {job});
       row.next();) {
    counts[row.choice<JobStatus>(0)] = row.integer(1);
  }
  return counts;
}

std::vector<Task> tasks_of(Connection& db, const std::string& job) {
  return select_tasks(db, "WHERE job = ? ORDER BY host", {job});
}

std::optional<Task> find_task(Connection& db, const std::string& job, const std::string& host) {
  return only(select_tasks(db, "WHERE job = ? AND host = ?", {job, host}));
}

std::optional<Task> find_local_task(Connection& db, const std::string& job) {
  return only(select_tasks(db, "WHERE job = ? AND local", {job}));
}

std::vector<Task> open_local_tasks(Connection& db) {
  return select_tasks(db, "INDEXED BY open_tasks WHERE finished_at IS NULL AND local = 1 ORDER BY seq");
}

std::vector<Task> open_agent_tasks(Connection& db, const std::string& host) {
  return select_tasks(db, "WHERE finished_at IS NULL AND local = 0 AND host = ? ORDER BY seq", {host});
}

std::vector<std::string> agents_with_open_tasks(Connection& db) {
  std::vector<std::string> hosts;
  for (auto row = db.query("SELECT DISTINCT host FROM tasks WHERE finished_at IS NULL AND local = 0");
       row.next();) {
    hosts.push_back(row.text(0));
  }
  return hosts;
}

std::vector<Task> last_outcomes(Connection& db, const std::string& schedule) {
  return select_tasks(
      db, "WHERE seq IN (SELECT task FROM schedule_outcomes WHERE schedule = ?) ORDER BY host", {schedule});
}

std::vector<Task> tasks_owed_to_hub(Connection& db) {
  return select_tasks(
      db, "WHERE job IN (SELECT id FROM jobs INDEXED BY jobs_owed_to_hub WHERE owed_to_hub) ORDER BY +seq");
}

void set_owed_to_hub(Connection& db, const std::string& job, bool owed) {
  db.execute("UPDATE jobs SET owed_to_hub = ? WHERE id = ?", {owed, job});
}

void drop_queued_hub_jobs(Connection& db) {
  db.execute("DELETE FROM jobs WHERE status = 'queued' AND owed_to_hub AND schedule IS NULL");
}

}  // namespace gpumem::storage
