PRAGMA application_id = 1935763314;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE history (
    id INTEGER PRIMARY KEY, trial INTEGER NOT NULL, x TEXT NOT NULL, state TEXT NOT NULL,
    value REAL, constraints TEXT, error TEXT, predicted REAL, origin TEXT NOT NULL,
    seconds REAL, note TEXT NOT NULL, asked TEXT, claim TEXT, time REAL NOT NULL);
INSERT INTO "history" VALUES(1,1,'{"heat": 30.3, "rate": 0.01, "hours": 2, "solvent": null, "vessel": "glass", "blend": {"a": 0.25, "b": 0.75}, "pump": {"name": "p", "flow": 1}}','pending',NULL,NULL,NULL,NULL,'start',NULL,'',NULL,NULL,1.79887960071137905119e+09);
INSERT INTO "history" VALUES(2,2,'{"heat": 38.3, "rate": 0.06231098067335269, "hours": 4, "solvent": "water", "vessel": "glass", "blend": {"a": 0.45, "b": 0.55}, "pump": {"name": "q", "flow": 2}}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79887960074918532371e+09);
INSERT INTO "history" VALUES(3,3,'{"heat": 62.9, "rate": 0.00697015677901337, "hours": 2, "solvent": "water", "vessel": "glass", "blend": {"a": 0.5, "b": 0.5}, "pump": {"name": "p", "flow": 1}}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79887960074926495559e+09);
INSERT INTO "history" VALUES(4,4,'{"heat": 44.0, "rate": 0.16371090511481393, "hours": 8, "solvent": "water", "vessel": "glass", "blend": {"a": 0.55, "b": 0.45}, "pump": {"name": "p", "flow": 1}}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79887960074932789803e+09);
INSERT INTO "history" VALUES(5,5,'{"heat": 48.5, "rate": 0.0003653106076369759, "hours": 1, "solvent": null, "vessel": "glass", "blend": {"a": 0.3, "b": 0.7}, "pump": {"name": "p", "flow": 1}}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,'47503dc2baf4',1.79887960079979491228e+09);
INSERT INTO "history" VALUES(6,1,'{"heat": 30.4, "rate": 0.01, "hours": 2, "solvent": null, "vessel": "glass", "blend": {"a": 0.25, "b": 0.75}, "pump": {"name": "p", "flow": 1}}','complete',0.052,'[-1.0]',NULL,NULL,'start',2.5,'','{"heat": 30.3, "rate": 0.01, "hours": 2, "solvent": null, "vessel": "glass", "blend": {"a": 0.25, "b": 0.75}, "pump": {"name": "p", "flow": 1}}',NULL,1.79887960083842968943e+09);
INSERT INTO "history" VALUES(7,2,'{"heat": 38.3, "rate": 0.06231098067335269, "hours": 4, "solvent": "water", "vessel": "glass", "blend": {"a": 0.45, "b": 0.55}, "pump": {"name": "q", "flow": 2}}','failed',NULL,'["nan"]','it broke',NULL,'design',NULL,'',NULL,NULL,1.79887960088646101956e+09);
INSERT INTO "history" VALUES(8,3,'{"heat": 62.9, "rate": 0.00697015677901337, "hours": 2, "solvent": "water", "vessel": "glass", "blend": {"a": 0.5, "b": 0.5}, "pump": {"name": "p", "flow": 1}}','complete',9.0,'[0.0]',NULL,NULL,'design',NULL,'',NULL,NULL,1.79887960091289472578e+09);
INSERT INTO "history" VALUES(9,1,'{"heat": 30.4, "rate": 0.01, "hours": 2, "solvent": null, "vessel": "glass", "blend": {"a": 0.25, "b": 0.75}, "pump": {"name": "p", "flow": 1}}','complete',5.2,'[-1.0]',NULL,NULL,'start',2.5,'typo','{"heat": 30.3, "rate": 0.01, "hours": 2, "solvent": null, "vessel": "glass", "blend": {"a": 0.25, "b": 0.75}, "pump": {"name": "p", "flow": 1}}',NULL,1.79887960094228029246e+09);
INSERT INTO "history" VALUES(10,3,'{"heat": 62.9, "rate": 0.00697015677901337, "hours": 2, "solvent": "water", "vessel": "glass", "blend": {"a": 0.5, "b": 0.5}, "pump": {"name": "p", "flow": 1}}','retracted',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79887960097293496128e+09);
INSERT INTO "history" VALUES(11,6,'{"heat": 150.0, "rate": 0.01, "hours": 2, "solvent": null, "vessel": "glass", "blend": {"a": 0.25, "b": 0.75}, "pump": {"name": "p", "flow": 1}}','complete',7.0,'["-inf"]',NULL,NULL,'imported',NULL,'',NULL,NULL,1.79887960101113629344e+09);
CREATE TABLE problems (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, name TEXT, maximize INTEGER NOT NULL,
    space TEXT NOT NULL);
INSERT INTO "problems" VALUES(1,1.79887960067257452008e+09,'yield',1,'{"named": true, "variables": {"heat": {"type": "real", "low": 20.0, "high": 80.0, "log": false, "step": 0.1}, "rate": {"type": "real", "low": 1e-05, "high": 1.0, "log": true, "step": null}, "hours": {"type": "integer", "low": 1, "high": 9, "log": false, "step": 1}, "solvent": {"type": "choice", "options": [null, "\u00c4ther", "water"]}, "vessel": {"type": "fixed", "value": "glass"}, "blend": {"type": "mixture", "parts": {"a": [0.0, 1.0], "b": [0.0, 1.0]}, "total": 1.0, "step": 0.05}, "pump": {"type": "rows", "table": {"name": ["p", "q"], "flow": [1, 2]}, "features": ["flow"]}}, "rules": ["heat * hours <= 400"], "functions": []}');
INSERT INTO "problems" VALUES(2,1.79887960104429841037e+09,'yield',1,'{"named": true, "variables": {"heat": {"type": "real", "low": 20.0, "high": 90.0, "log": false, "step": 0.1}, "rate": {"type": "real", "low": 1e-05, "high": 1.0, "log": true, "step": null}, "hours": {"type": "integer", "low": 1, "high": 9, "log": false, "step": 1}, "solvent": {"type": "choice", "options": [null, "\u00c4ther", "water"]}, "vessel": {"type": "fixed", "value": "glass"}, "blend": {"type": "mixture", "parts": {"a": [0.0, 1.0], "b": [0.0, 1.0]}, "total": 1.0, "step": 0.05}, "pump": {"type": "rows", "table": {"name": ["p", "q"], "flow": [1, 2]}, "features": ["flow"]}}, "rules": ["heat * hours <= 400"], "functions": []}');
CREATE TABLE search (
    id INTEGER PRIMARY KEY CHECK (id = 1), seed TEXT NOT NULL, options TEXT NOT NULL,
    state TEXT NOT NULL);
INSERT INTO "search" VALUES(1,'7','{"surrogate": "rbf"}','{}');
CREATE VIEW trials AS
    SELECT * FROM history WHERE id IN (SELECT max(id) FROM history GROUP BY trial);
COMMIT;
