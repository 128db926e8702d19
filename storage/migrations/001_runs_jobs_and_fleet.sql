-- Times are microseconds since 1970, in UTC. Text that holds JSON says so.

CREATE TABLE state (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO state VALUES ('identity', lower(hex(randomblob(16)))), ('runs_revision', 0);

-- Runs. What nights have in common is stored once, and what queries read lies apart from the documents.

CREATE TABLE fact_sets (
  id INTEGER PRIMARY KEY,
  facts TEXT NOT NULL UNIQUE,  -- JSON
  host TEXT NOT NULL,
  gpu TEXT NOT NULL  -- empty for a host alone
) STRICT;
CREATE INDEX fact_sets_by_host ON fact_sets (host, gpu);
CREATE INDEX fact_sets_by_gpu ON fact_sets (gpu);

-- A JSON array of measurements, cut down to series, params, unit, method, status, reason and details.cause.
CREATE TABLE lists (id INTEGER PRIMARY KEY, list TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE runs (
  seq INTEGER PRIMARY KEY AUTOINCREMENT,
  id TEXT NOT NULL UNIQUE,
  job TEXT,
  fact_set INTEGER NOT NULL REFERENCES fact_sets,
  series INTEGER NOT NULL REFERENCES lists,  -- the measurements that are ok
  gaps INTEGER NOT NULL REFERENCES lists,  -- the others
  at INTEGER NOT NULL,  -- its place in history: the start, corrected for a wrong clock
  misdated INTEGER NOT NULL,  -- it claims to start in the future
  good INTEGER NOT NULL,  -- something is ok, and nothing failed
  received_at INTEGER NOT NULL,
  received_from TEXT NOT NULL,
  readings TEXT,  -- JSON
  figures BLOB NOT NULL  -- a little-endian double for each of `series`
) STRICT;
CREATE INDEX runs_by_time ON runs (at);
CREATE INDEX runs_by_track ON runs (fact_set, series, at);
CREATE INDEX runs_by_job ON runs (job) WHERE job IS NOT NULL;
CREATE INDEX misdated_runs ON runs (at) WHERE misdated;

-- The prefixes of runs_by_track, so that the last runs of each cost the same however long the history is.
CREATE TABLE tracks (fact_set INTEGER, series INTEGER, PRIMARY KEY (fact_set, series)) STRICT, WITHOUT ROWID;

-- The run's JSON without facts and readings, compressed with zstd.
CREATE TABLE documents (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, body BLOB NOT NULL) STRICT;

CREATE TABLE deleted_runs (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- On an agent: the runs that its hub would not take.
CREATE TABLE rejected_runs (run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, reason TEXT NOT NULL) STRICT;

-- Jobs. A task is one host's part in a job; the local ones are the engine's queue.

CREATE TABLE jobs (
  seq INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  request TEXT NOT NULL,  -- JSON
  schedule TEXT,
  status TEXT NOT NULL,  -- follows from its tasks
  created_at INTEGER NOT NULL,
  finished_at INTEGER,
  owed_to_hub INTEGER NOT NULL  -- on an agent: the hub asked for it, and has not yet heard how it ended
) STRICT;
CREATE INDEX jobs_by_status ON jobs (status);
CREATE INDEX jobs_by_schedule ON jobs (schedule) WHERE schedule IS NOT NULL;
CREATE INDEX jobs_owed_to_hub ON jobs (seq) WHERE owed_to_hub;

CREATE TABLE tasks (
  seq INTEGER PRIMARY KEY,
  job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
  host TEXT NOT NULL,
  local INTEGER NOT NULL,
  gpus TEXT NOT NULL,  -- JSON: those of the job's `gpus` that this host has
  not_before INTEGER,
  not_after INTEGER,
  status TEXT NOT NULL DEFAULT 'queued',
  reason TEXT NOT NULL DEFAULT '',
  started_at INTEGER,
  finished_at INTEGER,
  UNIQUE (job, host)
) STRICT;
CREATE INDEX tasks_by_status ON tasks (job, status);
CREATE INDEX open_tasks ON tasks (local, host) WHERE finished_at IS NULL;

CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  definition TEXT NOT NULL,  -- JSON
  from_hub INTEGER NOT NULL,
  handled_until INTEGER NOT NULL  -- firings up to here are over and done with
) STRICT;

CREATE TABLE schedule_outcomes (
  schedule TEXT REFERENCES schedules ON DELETE CASCADE,
  host TEXT,
  task INTEGER NOT NULL,
  fired_at INTEGER NOT NULL,
  PRIMARY KEY (schedule, host)
) STRICT, WITHOUT ROWID;

-- The inventory.

CREATE TABLE hosts (
  name TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  fact_set INTEGER NOT NULL REFERENCES fact_sets,
  identity TEXT NOT NULL DEFAULT '',  -- of its agent's data folder
  version TEXT NOT NULL DEFAULT '',
  problem TEXT NOT NULL DEFAULT '',
  first_seen_at INTEGER NOT NULL,
  last_contact_at INTEGER,
  last_run_at INTEGER,
  last_good_run_at INTEGER,
  retired_at INTEGER,
  renamed_to TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX former_names ON hosts (renamed_to) WHERE renamed_to IS NOT NULL;

CREATE TABLE gpus (
  id TEXT PRIMARY KEY,
  host TEXT NOT NULL,
  slot TEXT,  -- its PCI address
  gpu_index TEXT,
  surveyed INTEGER NOT NULL,  -- its host has listed it, and is believed over any run
  fact_set INTEGER NOT NULL REFERENCES fact_sets,
  first_seen_at INTEGER NOT NULL,
  last_seen_at INTEGER NOT NULL,
  last_run_at INTEGER,
  last_good_run_at INTEGER,
  gone_at INTEGER,
  previous_host TEXT,
  moved_at INTEGER,
  retired_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX gpus_by_slot ON gpus (host, slot);

-- Revoked tokens stay, since a daemon that has ever had one never opens up again.
CREATE TABLE tokens (
  id TEXT PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  name TEXT NOT NULL,
  scope TEXT NOT NULL,
  enrols INTEGER NOT NULL,
  host TEXT,
  created_at INTEGER NOT NULL,
  revoked_at INTEGER
) STRICT;
CREATE INDEX tokens_by_host ON tokens (host) WHERE host IS NOT NULL;
