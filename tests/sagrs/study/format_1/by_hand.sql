-- Written by sagrs 0.1 in mid-run. It stands for the studies that users have: never make it anew.
PRAGMA application_id = 1935763314;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE history (
    id INTEGER PRIMARY KEY, trial INTEGER NOT NULL, x TEXT NOT NULL, state TEXT NOT NULL,
    value REAL, constraints TEXT, error TEXT, predicted REAL, origin TEXT NOT NULL,
    seconds REAL, note TEXT NOT NULL, asked TEXT, claim TEXT, time REAL NOT NULL);
INSERT INTO "history" VALUES(1,1,'{"heat": 99.0, "base": "acetate"}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564578599786756e+09);
INSERT INTO "history" VALUES(2,2,'{"heat": 76.5, "base": "carbonate"}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564578604769706e+09);
INSERT INTO "history" VALUES(3,3,'{"heat": 66.0, "base": "carbonate"}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564578608775139e+09);
INSERT INTO "history" VALUES(4,4,'{"heat": 90.0, "base": "carbonate"}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564578612351419e+09);
INSERT INTO "history" VALUES(5,5,'{"heat": 61.0, "base": "acetate"}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564578615880011e+09);
INSERT INTO "history" VALUES(6,6,'{"heat": 116.5, "base": "carbonate"}','pending',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564578619670868e+09);
INSERT INTO "history" VALUES(7,1,'{"heat": 99.0, "base": "acetate"}','complete',5.24,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.7988956462986731529e+09);
INSERT INTO "history" VALUES(8,2,'{"heat": 76.5, "base": "carbonate"}','complete',40.0,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564679203605651e+09);
INSERT INTO "history" VALUES(9,3,'{"heat": 66.0, "base": "carbonate"}','failed',NULL,NULL,'failed',NULL,'design',NULL,'',NULL,NULL,1.79889564724363946917e+09);
INSERT INTO "history" VALUES(10,4,'{"heat": 90.0, "base": "carbonate"}','complete',61.5,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564767515420908e+09);
INSERT INTO "history" VALUES(11,5,'{"heat": 61.0, "base": "acetate"}','complete',33.0,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564812142229086e+09);
INSERT INTO "history" VALUES(12,6,'{"heat": 116.5, "base": "carbonate"}','complete',47.0,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.79889564857662987706e+09);
INSERT INTO "history" VALUES(13,1,'{"heat": 99.0, "base": "acetate"}','complete',52.4,NULL,NULL,NULL,'design',NULL,'typo',NULL,NULL,1.79889564902721524235e+09);
INSERT INTO "history" VALUES(14,5,'{"heat": 61.0, "base": "acetate"}','retracted',NULL,NULL,NULL,NULL,'design',NULL,'',NULL,NULL,1.7988956494579365253e+09);
INSERT INTO "history" VALUES(15,7,'{"heat": 96.5, "base": "carbonate"}','pending',NULL,NULL,NULL,5.95213638622298617502e+01,'local',NULL,'',NULL,NULL,1.79889565045804738999e+09);
INSERT INTO "history" VALUES(16,8,'{"heat": 89.5, "base": "acetate"}','pending',NULL,NULL,NULL,5.63911952740971358357e+01,'local',NULL,'',NULL,NULL,1.79889565045809388162e+09);
INSERT INTO "history" VALUES(17,9,'{"heat": 95.0, "base": "carbonate"}','pending',NULL,NULL,NULL,60.7673725773823,'local',NULL,'',NULL,NULL,1.79889565045813250537e+09);
INSERT INTO "history" VALUES(18,10,'{"heat": 93.5, "base": "carbonate"}','pending',NULL,NULL,NULL,6.16278423975999629664e+01,'local',NULL,'',NULL,NULL,1.79889565045816802978e+09);
INSERT INTO "history" VALUES(19,8,'{"heat": 81.2, "base": "acetate"}','complete',58.0,NULL,NULL,5.63911952740971358357e+01,'local',NULL,'','{"heat": 89.5, "base": "acetate"}',NULL,1.79889565093950581551e+09);
CREATE TABLE problems (
    id INTEGER PRIMARY KEY, time REAL NOT NULL, name TEXT, maximize INTEGER NOT NULL,
    space TEXT NOT NULL);
INSERT INTO "problems" VALUES(1,1.79889564575922155384e+09,NULL,1,'{"named": true, "variables": {"heat": {"type": "real", "low": 40.0, "high": 120.0, "log": false, "step": 0.5}, "base": {"type": "choice", "options": ["carbonate", "acetate"]}}, "rules": [], "functions": []}');
CREATE TABLE search (
    id INTEGER PRIMARY KEY CHECK (id = 1), seed TEXT NOT NULL, options TEXT NOT NULL,
    state TEXT NOT NULL);
INSERT INTO "search" VALUES(1,'3','{}','{"progress": {"seen": 5, "best": 3, "designed": true, "survey_left": 0}, "atlas": {"landmarks": [0, 1, 2, 3, 4], "spent": [3], "models": {}}, "descent": {"centre": 3, "members": [0, 1, 2, 3, 4], "born": 5, "metric": [[12.210084914549622, 0.0], [0.0, 1.1746843542036272]], "growth": 0, "height": 11.8, "trail": [], "idle": 0, "ties": 0, "beaten": null, "models": {"failure": {"aligned_lead": 1.0, "fits": 1, "aligned": {"metric": [[4.121827052200376, 0.0], [0.0, 0.25952475504470585]], "shape": [-0.31486723151522594, -11.944291023524436, -2.0819678561618975, -1.9791994087302687, -3.509431452350276, -2.428861018421576, 1.1999999836730986, 0.9999998532483483]}, "rotated": {"metric": [[1.3884089522382266, 0.14212542384451302], [0.14533695917137962, 0.7227105869053532]], "shape": [-0.3631499331848029, -11.93762337654415, -2.2412653624338685, -2.2198914483073398, -3.537362499060746, -1.1525194352426005, 1.1999999686549119, 0.9999998510493395]}}, "surrogate 0": {"aligned_lead": 4.280198646193442, "fits": 4, "aligned": {"metric": [[2.151403813506302, 0.0], [0.0, 0.20697811825112028]], "shape": [-0.476263478325943, -11.999983487170727, -2.916147429371204, -3.28951164295283, -3.825387437241207, -4.690070029755782, 1.3551515773029077, 0.6407983154630681]}, "rotated": {"metric": [[2.2990785054141547, -0.12426915230917317], [-0.14387903225412704, 0.368328966710404]], "shape": [-0.5407714511893935, -11.99996581911081, -3.145127855703716, -3.4841612597303127, -3.904884604385419, -4.681194157950249, 1.3691405458014512, 0.6420548307833488]}}}}, "queue": []}');
CREATE VIEW trials AS
    SELECT * FROM history WHERE id IN (SELECT max(id) FROM history GROUP BY trial);
COMMIT;
