CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO facts VALUES ('log', lower(hex(randomblob(8)))), ('log_bytes', 0);

-- The log. `subjects` holds the names of a change's tables, and `#` with an id, one on each line.
CREATE TABLE changes (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT,
  at INTEGER NOT NULL,
  class TEXT NOT NULL,
  repair INTEGER NOT NULL,
  subjects TEXT NOT NULL,
  body TEXT NOT NULL
);
CREATE TRIGGER log_grows AFTER INSERT ON changes BEGIN
  UPDATE facts SET value = value + octet_length(new.body) WHERE name = 'log_bytes';
END;
CREATE TRIGGER log_shrinks AFTER DELETE ON changes BEGIN
  UPDATE facts SET value = value - octet_length(old.body) WHERE name = 'log_bytes';
END;

-- A follower has accepted every change up to its cursor, except those in its outbox.
CREATE TABLE followers (
  name TEXT PRIMARY KEY,
  cursor INTEGER NOT NULL DEFAULT 0,
  published INTEGER NOT NULL DEFAULT 0,
  active_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE outbox (
  follower TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  state TEXT NOT NULL DEFAULT 'ready',
  reason TEXT NOT NULL DEFAULT '',
  attempts INTEGER NOT NULL DEFAULT 0,
  due INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (follower, sequence)
) WITHOUT ROWID;

-- What is still to be compared with the metastore.
CREATE TABLE suspects (
  suspect TEXT PRIMARY KEY,
  first_marked INTEGER NOT NULL,
  last_marked INTEGER NOT NULL
) WITHOUT ROWID;

-- The embedded graph.
CREATE TABLE entities (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  attributes TEXT NOT NULL,
  written INTEGER NOT NULL,
  deleted INTEGER
);
CREATE UNIQUE INDEX live_entities ON entities (kind, name) WHERE deleted IS NULL;
CREATE TABLE relationships (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  parent_attribute TEXT NOT NULL,
  child_attribute TEXT NOT NULL,
  owns INTEGER NOT NULL
);
CREATE TABLE links (
  parent INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
  relationship INTEGER NOT NULL,
  child INTEGER NOT NULL REFERENCES entities ON DELETE CASCADE,
  PRIMARY KEY (parent, relationship, child)
) WITHOUT ROWID;
CREATE INDEX links_by_child ON links (child, relationship);
