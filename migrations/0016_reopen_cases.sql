-- Opens, rewords and closes cases. One that closed by itself opens again if its problem returns,
-- so that money which is owed again has an open case. One that a person resolved stays as it is.
CREATE OR REPLACE FUNCTION save_cases(changed jsonb) RETURNS void LANGUAGE sql AS $$
    INSERT INTO cases AS old
    SELECT * FROM jsonb_populate_recordset(null::cases, changed)
    ON CONFLICT ON CONSTRAINT one_case_per_problem DO UPDATE
    SET (summary, advice, resolved_at, resolved_by) = (
        excluded.summary, excluded.advice, excluded.resolved_at, excluded.resolved_by
    ), opened_at = CASE WHEN old.resolved_at IS NULL THEN old.opened_at ELSE excluded.opened_at END
    WHERE old.resolved_at IS NULL
       OR (excluded.resolved_at IS NULL AND old.resolved_by = 'roomnight' AND old.resolved_by_principal IS NULL)
$$;
