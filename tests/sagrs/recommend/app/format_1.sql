PRAGMA application_id = 1396787058;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE answers (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        item TEXT NOT NULL, title TEXT NOT NULL, rating REAL, low REAL NOT NULL, high REAL NOT NULL,
        given TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
INSERT INTO "answers" VALUES(1,'6','Alien (1979)',5.0,1.0,5.0,'2027-01-02 13:05:33');
INSERT INTO "answers" VALUES(2,'4','Airplane! (1980)',2.0,1.0,5.0,'2027-01-02 13:05:33');
INSERT INTO "answers" VALUES(3,'1','2001: A Space Odyssey (1968)',4.37,1.0,5.0,'2027-01-02 13:05:33');
INSERT INTO "answers" VALUES(4,'6','Alien (1979)',3.0,1.0,5.0,'2027-01-02 13:05:33');
INSERT INTO "answers" VALUES(5,'87','Psycho (1960)',NULL,1.0,5.0,'2027-01-02 13:05:33');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('answers',6);
COMMIT;
