-- The column `parked` may also be 2, for an unfinished effect, or 3, for a turn that can be resumed.

-- How many milliseconds workers have spent on the turn.
ALTER TABLE dryturn_turns ADD COLUMN worked INTEGER NOT NULL DEFAULT 0;
-- The budget and the spending, while the turn is parked for its budget.
ALTER TABLE dryturn_turns ADD COLUMN over_budget TEXT;
-- 1 if it failed on a model outage, and can no longer be resumed.
ALTER TABLE dryturn_turns ADD COLUMN superseded INTEGER NOT NULL DEFAULT 0;

-- For a sub-agent's reply, the position of the call that gave it its task.
ALTER TABLE dryturn_steps ADD COLUMN parent INTEGER;
