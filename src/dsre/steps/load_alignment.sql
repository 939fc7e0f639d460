-- Moves an alignment's shards (the views new_rows, new_ids, new_entities and new_statements) into
-- the tables. Needs the variables run and negative_share.

-- One row per label found. The filename and origin tell one occurrence of a sentence from another.
CREATE TEMP VIEW found AS
SELECT *, md5_number_lower(text) AS sentence FROM new_rows;

-- A sentence counts once, where it first stands by title. One that an earlier run has is looked at
-- again only in the same document, since a fuller graph may have more to say about it.
CREATE TEMP TABLE first_occurrences AS
SELECT found.sentence, unnest(min({document: found.document, filename: filename, origin: origin}))
FROM found ANTI JOIN sentences
    ON found.sentence = sentences.sentence AND found.document != coalesce(sentences.document, '')
GROUP BY found.sentence;

CREATE TEMP TABLE fresh AS
FROM (
    SELECT * EXCLUDE (document, text, filename, origin),
        left(md5(concat_ws(' ', subj_start, subj_end, obj_start, obj_end, relation, sentence)), 16) AS id
    FROM found SEMI JOIN first_occurrences USING (sentence, filename, origin)
)
ANTI JOIN instances USING (id);

-- A fact overrules a negative for the same pair, whichever of the two came first.
CREATE TEMP TABLE overruled AS
SELECT instance FROM instances
SEMI JOIN (FROM fresh WHERE property IS NOT NULL) USING (sentence, subj_start, subj_end, obj_start, obj_end)
WHERE property IS NULL AND subj_link IS NOT NULL;
DELETE FROM epoch_records WHERE instance IN (FROM overruled);
DELETE FROM weights WHERE instance IN (FROM overruled);
DELETE FROM instances WHERE instance IN (FROM overruled);

-- A missing fact proves little, so a pair for which the graph knows another value is ten times
-- as likely to be drawn. The id supplies the chance, which makes the draw repeatable.
SET VARIABLE negatives = (
    SELECT round(count(*) * getvariable('negative_share') / (1 - getvariable('negative_share')))::BIGINT
    FROM fresh WHERE property IS NOT NULL
);
CREATE TEMP TABLE drawn AS
SELECT id FROM fresh ANTI JOIN instances USING (sentence, subj_start, subj_end, obj_start, obj_end)
WHERE property IS NULL
ORDER BY -ln((('0x' || left(id, 12))::BIGINT + 1) / 2 ** 48) / if(contradicted, 10, 1)
LIMIT getvariable('negatives');

INSERT INTO instances BY NAME
SELECT fresh.* EXCLUDE (contradicted, subj_number, obj_number),
    (SELECT coalesce(max(instance), -1) FROM instances) + row_number() OVER (ORDER BY fresh.id) AS instance,
    getvariable('run') AS run, subject.id AS subj_id, object.id AS obj_id
FROM fresh
JOIN new_ids AS subject ON subject.number = subj_number
LEFT JOIN new_ids AS object ON object.number = obj_number
WHERE property IS NOT NULL OR fresh.id IN (FROM drawn)
ORDER BY instance;

-- The sizes that the funnel needs.
CREATE TEMP TABLE sizes AS
SELECT (SELECT count(*) FROM fresh) AS fresh_labels,
    count(property) AS positives, count(*) - count(property) AS negatives
FROM instances WHERE run = getvariable('run');

INSERT INTO sentences
SELECT sentence, nullif(min(document), ''), any_value(text)
FROM found SEMI JOIN (FROM instances ANTI JOIN sentences USING (sentence)) USING (sentence)
GROUP BY sentence
ORDER BY sentence;

-- Few entities come twice, and only those need sorting out.
CREATE TEMP TABLE repeated AS SELECT id FROM new_entities GROUP BY id HAVING count(*) > 1;
INSERT INTO entities BY NAME
SELECT * FROM new_entities ANTI JOIN repeated USING (id) ANTI JOIN entities USING (id);
INSERT INTO entities BY NAME
SELECT * FROM new_entities SEMI JOIN repeated USING (id) ANTI JOIN entities USING (id)
QUALIFY row_number() OVER (PARTITION BY id) = 1;

INSERT INTO statements
FROM new_statements AS new ANTI JOIN statements AS old
    ON new.subject = old.subject AND new.property = old.property
    AND coalesce(new.object, new.value) = coalesce(old.object, old.value);
