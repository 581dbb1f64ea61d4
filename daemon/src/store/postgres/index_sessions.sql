-- Fills the columns that follow from the events. Only a session with a `join` name is ever looked up by its owner.
-- The name is not read as JSON, since PostgreSQL refuses a task that holds a NUL.
UPDATE sessions SET owner = (
    SELECT substring(body FROM '"by":"([^"]*)"[^"]*$') FROM events WHERE session = id AND seq = 1
) WHERE join_key IS NOT NULL;
UPDATE sessions SET held = 1 WHERE ended IS NULL;
