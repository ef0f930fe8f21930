-- A store as format 1 wrote it, for the key first-key. It must keep opening.
BEGIN TRANSACTION;
CREATE TABLE nmtserve_dictionaries ( glossary TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, position INTEGER NOT NULL, revision TEXT NOT NULL, entry_count INTEGER NOT NULL, size BIGINT NOT NULL, terms BLOB NOT NULL, PRIMARY KEY (glossary, source, target), FOREIGN KEY(glossary) REFERENCES nmtserve_glossaries (id) ON DELETE CASCADE );
INSERT INTO "nmtserve_dictionaries" VALUES('07834270-06ac-4715-91f6-82d531fe78f7','en','de',1,'070553e6da55ecc0e973373d3fa000b9',1,17,X'7B22646F6F72223A2250666F727465227D');
CREATE TABLE nmtserve_format ( version_num VARCHAR(32) NOT NULL, CONSTRAINT nmtserve_format_pkc PRIMARY KEY (version_num) );
INSERT INTO "nmtserve_format" VALUES('1');
CREATE TABLE nmtserve_glossaries ( id TEXT NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL, created DOUBLE NOT NULL, PRIMARY KEY (id) );
INSERT INTO "nmtserve_glossaries" VALUES('07834270-06ac-4715-91f6-82d531fe78f7','78a50928f738093e0bdc0d8b35e7a36bb2b10349a67e783130cde73d8e0c0fdc','Häuser',1.79891400634676885605e+09);
CREATE TABLE nmtserve_jobs ( id TEXT NOT NULL, owner TEXT NOT NULL, handle TEXT NOT NULL, name TEXT NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL, revisions TEXT NOT NULL, size BIGINT NOT NULL, state TEXT NOT NULL, expires DOUBLE NOT NULL, available DOUBLE NOT NULL, attempts INTEGER NOT NULL, runner TEXT, due DOUBLE, characters BIGINT, warnings INTEGER, error TEXT, PRIMARY KEY (id) );
INSERT INTO "nmtserve_jobs" VALUES('00000000000000000000000000000000','78a50928f738093e0bdc0d8b35e7a36bb2b10349a67e783130cde73d8e0c0fdc','0000000000000000000000000000000000000000000000000000000000000000','a.txt','en','de','070553e6da55ecc0e973373d3fa000b9',25,'waiting',1799518806.35458,0.0,0,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE nmtserve_parts ( job TEXT NOT NULL, kind TEXT NOT NULL, number INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (job, kind, number), FOREIGN KEY(job) REFERENCES nmtserve_jobs (id) ON DELETE CASCADE );
INSERT INTO "nmtserve_parts" VALUES('00000000000000000000000000000000','source',0,X'54686520646F6F72');
INSERT INTO "nmtserve_parts" VALUES('00000000000000000000000000000000','terms',0,X'7B22646F6F72223A2250666F727465227D');
CREATE TABLE nmtserve_salt ( salt BLOB NOT NULL );
INSERT INTO "nmtserve_salt" VALUES(X'B9E285F583F052611E7B68C2C27728178EBF0E5C098DACDECB4BFC8F5D4702C8');
CREATE INDEX ix_nmtserve_glossaries_owner ON nmtserve_glossaries (owner);
CREATE INDEX ix_nmtserve_jobs_state ON nmtserve_jobs (state);
CREATE INDEX ix_nmtserve_jobs_owner ON nmtserve_jobs (owner);
COMMIT;
