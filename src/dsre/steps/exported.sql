-- The rows that export writes. Needs the sampling step, the table `chosen` and the variable capped.

-- One row per instance that the filter and the caps let through.
CREATE TEMP VIEW taken_rows AS
FROM silver WHERE instance IN (
    SELECT instance FROM taken WHERE getvariable('capped')
    UNION ALL
    FROM chosen WHERE NOT getvariable('capped')
);

-- `lot` is from 0 to 1, and the same for all rows of two entities, in either order.
CREATE TEMP TABLE exported AS
SELECT * EXCLUDE (instance) REPLACE (coalesce(weight, 1) AS weight),
    chance(list_sort([coalesce(subj_id, lower(subject)), coalesce(obj_id, lower(object))]), 'side') AS lot
FROM taken_rows
ORDER BY instance;
