-- Moves the table new_rows into the tables, in its own order. Needs the variable run.

-- A row is new unless the database has its id, sentence, spans and label.
INSERT INTO instances BY NAME
SELECT fresh.* EXCLUDE (position), getvariable('run') AS run,
    (SELECT coalesce(max(instance), -1) FROM instances) + row_number() OVER (ORDER BY position) AS instance
FROM (
    SELECT * EXCLUDE (document, text), md5_number_lower(text) AS sentence, rowid AS position FROM new_rows
    QUALIFY position = min(position) OVER (PARTITION BY id, sentence, subj_start, subj_end, obj_start, obj_end, relation)
) AS fresh
ANTI JOIN instances USING (id, sentence, subj_start, subj_end, obj_start, obj_end, relation)
ORDER BY instance;

INSERT INTO sentences
SELECT sentence, document, text
FROM (SELECT md5_number_lower(text) AS sentence, min(rowid) AS position FROM new_rows GROUP BY ALL)
ANTI JOIN sentences USING (sentence)
JOIN new_rows ON new_rows.rowid = position;
