PRAGMA application_id = 1396787058;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE answers (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    item TEXT NOT NULL, title TEXT NOT NULL, rating REAL, low REAL NOT NULL, high REAL NOT NULL,
    given TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, "state" TEXT, "window" TEXT, "batch" INTEGER, "undone" INTEGER);
INSERT INTO "answers" VALUES(1,'01','The Salt Ledger',3.0,1.0,5.0,'2027-01-04 18:26:54','rated','804b3673816a',NULL,0);
INSERT INTO "answers" VALUES(2,'01','The Salt Ledger',5.0,1.0,5.0,'2027-01-04 18:26:57','rated','ee587605c821',2,0);
INSERT INTO "answers" VALUES(3,'03','A Winter of Bees',2.0,1.0,5.0,'2027-01-04 18:26:57','rated','ee587605c821',2,0);
INSERT INTO "answers" VALUES(4,'04','The Ninth Orchard',3.5,1.0,5.0,'2027-01-04 18:26:57','rated','ee587605c821',2,0);
INSERT INTO "answers" VALUES(5,'08','Lanterns Under Ice',4.0,1.0,5.0,'2027-01-04 18:26:57','rated','ee587605c821',2,0);
INSERT INTO "answers" VALUES(6,'03','A Winter of Bees',4.0,1.0,5.0,'2027-01-04 18:26:57','rated','eff4f34c2131',NULL,0);
INSERT INTO "answers" VALUES(7,'04','The Ninth Orchard',NULL,1.0,5.0,'2027-01-04 18:26:57','removed','eff4f34c2131',NULL,0);
INSERT INTO "answers" VALUES(8,'09','The Quiet Turbine',NULL,1.0,5.0,'2027-01-04 18:26:57','skipped','eff4f34c2131',NULL,0);
INSERT INTO "answers" VALUES(9,'10','Småland Nights',NULL,1.0,5.0,'2027-01-04 18:26:57','dismissed','eff4f34c2131',NULL,0);
INSERT INTO "answers" VALUES(10,'02','Harbour of Clocks',1.0,1.0,5.0,'2027-01-04 18:26:57','rated','eff4f34c2131',NULL,1);
INSERT INTO "answers" VALUES(11,'07','=Sum of Tides',1.0,1.0,5.0,'2027-01-04 18:27:01','rated','38098d8170da',NULL,1);
INSERT INTO "answers" VALUES(12,'08','Lanterns Under Ice',1.0,1.0,5.0,'2027-01-04 18:27:01','rated','38098d8170da',NULL,1);
INSERT INTO "answers" VALUES(13,'05','Glass Meridian',4.5,1.0,5.0,'2027-01-04 18:27:04','rated','4a4316700cdb',13,0);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('answers',13);
COMMIT;
