-- The name of the authenticated principal, beside the actor's name, which a caller can choose.
-- It is null for what Roomnight or the provider did, and in rows from before this migration.

ALTER TABLE events ADD principal text;
ALTER TABLE operations ADD principal text;
ALTER TABLE cases ADD resolved_by_principal text;

CREATE TRIGGER immutable_principal BEFORE UPDATE OF principal ON events EXECUTE FUNCTION refuse_rewrite();
