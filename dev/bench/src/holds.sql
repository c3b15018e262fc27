\set hotel random(1, :hotels)
\set arrival random(1, :arrivals)
BEGIN;
UPDATE bare_nights SET held = held + 1 WHERE (hotel, night) = (:hotel, :arrival + 0) AND held < rooms;
UPDATE bare_nights SET held = held + 1 WHERE (hotel, night) = (:hotel, :arrival + 1) AND held < rooms;
UPDATE bare_nights SET held = held + 1 WHERE (hotel, night) = (:hotel, :arrival + 2) AND held < rooms;
INSERT INTO bare_holds VALUES (gen_random_uuid(), :hotel, :arrival);
COMMIT;
