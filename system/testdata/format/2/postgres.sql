CREATE TABLE nil_format (version integer PRIMARY KEY);
INSERT INTO nil_format VALUES (2);
CREATE TABLE nil_records (
	workspace bytea NOT NULL, kind bytea NOT NULL, id bytea NOT NULL, due bigint, value bytea NOT NULL,
	PRIMARY KEY (workspace, kind, id)
);
CREATE INDEX nil_records_due ON nil_records (kind, due) WHERE due IS NOT NULL;
CREATE TABLE nil_log (workspace bytea NOT NULL, position bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (workspace, position));
