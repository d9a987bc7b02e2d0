CREATE TABLE nil_format (version INTEGER NOT NULL) STRICT;
INSERT INTO nil_format VALUES (2);
CREATE TABLE nil_records (
	workspace BLOB NOT NULL, kind BLOB NOT NULL, id BLOB NOT NULL, due INTEGER, value BLOB NOT NULL,
	UNIQUE (workspace, kind, id)
) STRICT;
CREATE INDEX nil_records_due ON nil_records (kind, due, workspace) WHERE due IS NOT NULL;
CREATE TABLE nil_log (workspace BLOB NOT NULL, position INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (workspace, position)) STRICT;
