-- The tables of answers.sqlite. An empty line ends a statement.
CREATE TABLE IF NOT EXISTS limits (target REAL, budget INTEGER);

CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE IF NOT EXISTS progress (answers INTEGER PRIMARY KEY, expected_errors REAL NOT NULL);

CREATE TABLE IF NOT EXISTS invitations (
    token TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    quota INTEGER,           -- answers asked of each worker
    code TEXT,               -- the completion code of a Prolific study
    revoked INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS people (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    worker TEXT,             -- the name in the results; null for the owner. One worker may join several studies
    name TEXT NOT NULL,      -- as typed
    invitation TEXT REFERENCES invitations,
    session TEXT,            -- a Prolific submission
    ruling TEXT CHECK (ruling IN ('allowed', 'blocked')),
    answers INTEGER NOT NULL DEFAULT 0, -- kept by the triggers, so that a budget needs no count of all turns
    earned INTEGER NOT NULL DEFAULT 0,  -- has come to the end of their work in a study
    finished INTEGER NOT NULL DEFAULT 0 -- has taken the completion code
);

CREATE INDEX IF NOT EXISTS people_by_worker ON people (worker);

CREATE TABLE IF NOT EXISTS turns (
    person INTEGER NOT NULL REFERENCES people,
    question TEXT NOT NULL,
    card TEXT NOT NULL,      -- JSON: the question as it was shown
    shown REAL NOT NULL,
    answered REAL,           -- null while the question is on the person's screen
    answer TEXT,             -- JSON: a row of an answers file; null for "not sure"
    reopened INTEGER NOT NULL DEFAULT 0, -- its answer was undone, and keeps its place in the budget
    UNIQUE (person, question)
);

CREATE INDEX IF NOT EXISTS turns_by_time ON turns (answered);

CREATE INDEX IF NOT EXISTS turns_by_person ON turns (person, answered);

CREATE INDEX IF NOT EXISTS blanks ON turns (question, answered) WHERE answer IS NULL;

CREATE TRIGGER IF NOT EXISTS answered AFTER UPDATE OF answer ON turns BEGIN
    UPDATE people SET answers = answers + (new.answer IS NOT NULL) - (old.answer IS NOT NULL) WHERE id = new.person;
END;

CREATE TRIGGER IF NOT EXISTS withdrawn AFTER DELETE ON turns WHEN old.answer IS NOT NULL BEGIN
    UPDATE people SET answers = answers - 1 WHERE id = old.person;
END;

-- What the owner did in the workbench. Ids are never used again, so a repeated withdrawal meets no other correction.
CREATE TABLE IF NOT EXISTS corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    made REAL NOT NULL,
    about TEXT NOT NULL,     -- in words: what it concerns
    outcome TEXT NOT NULL,   -- and what it says
    checks TEXT NOT NULL     -- JSON: rows of a checked file
);
