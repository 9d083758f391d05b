-- A database as the first release wrote it. Never edit this file: a new format gets a file of its own.
DROP TABLE chunks;
DROP TABLE records;
CREATE TABLE records (
  id TEXT PRIMARY KEY, parent TEXT, version INTEGER NOT NULL, expires_at INTEGER NOT NULL, sweep_at INTEGER NOT NULL
);
CREATE TABLE chunks (
  id TEXT NOT NULL REFERENCES records ON DELETE CASCADE, position INTEGER NOT NULL, bytes BLOB NOT NULL,
  PRIMARY KEY (id, position)
);
INSERT INTO records VALUES
  ('call_11111111111111111111111111111111', NULL, 1, 32503680000000, 32503680000000),
  ('resp_22222222222222222222222222222222/input', NULL, 1, 32503680000000, 32503680000000),
  ('resp_22222222222222222222222222222222/output', 'resp_22222222222222222222222222222222/input', 1, 32503680000000, 32503680000000),
  ('resp_22222222222222222222222222222222', 'resp_22222222222222222222222222222222/output', 1, 32503680000000, 32503680000000);
INSERT INTO chunks VALUES
  ('call_11111111111111111111111111111111', 0, CAST('"Kept by ' AS BLOB)),
  ('call_11111111111111111111111111111111', 1, CAST('version 1."' AS BLOB)),
  ('resp_22222222222222222222222222222222/input', 0, CAST('[{"type":"message","role":"user","content":"An old question."}]' AS BLOB)),
  ('resp_22222222222222222222222222222222/output', 0, CAST('[{"id":"msg_222222222222222222222222222222220","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":"An old answer.","annotations":[],"logprobs":[]}]}]' AS BLOB)),
  ('resp_22222222222222222222222222222222', 0, CAST('{"id":"resp_22222222222222222222222222222222","object":"response","created_at":1798200000,"status":"completed","model":"openai/gpt-oss-20b"}' AS BLOB));
