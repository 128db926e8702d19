-- What operators have said of findings and changes. Each row is one JSON document.

CREATE TABLE acknowledgements (finding TEXT PRIMARY KEY, document TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE TABLE baselines (id TEXT PRIMARY KEY, document TEXT NOT NULL) STRICT, WITHOUT ROWID;
