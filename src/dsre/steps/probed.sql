-- What the probes learn from. Needs the tables labels and added_rows (gold and contrast rows).

-- Other names, numbers and asides in brackets are hidden too, so that only the wording is left.
CREATE TEMP MACRO hidden(text) AS lower(regexp_replace(
    regexp_replace(regexp_replace(
        regexp_replace(regexp_replace(text, '-L[RSC]B-', '(', 'g'), '-R[RSC]B-', ')', 'g'),
        ' ?\([^()]*\)', '', 'g'), '\d+', '0', 'g'),
    '( \p{Lu}[\pL.]*)+', ' …', 'g'
));
-- The first five letters stand for a word: "founded" and "founder" are one.
CREATE TEMP MACRO stems(text) AS
    list_transform(regexp_extract_all(hidden(text), '[\pL\pN]+|\S'), lambda word: hash(word[:5]));

-- One row per instance, and after them one per added row.
CREATE TEMP VIEW probed AS
SELECT * EXCLUDE (relation) FROM (
    SELECT instance AS position, text, subj_start, subj_end, obj_start, obj_end, subj_type, obj_type, relation
    FROM instances JOIN sentences USING (sentence)
    UNION ALL BY NAME
    SELECT * EXCLUDE (id, document, subj_id, obj_id), (SELECT max(instance) FROM instances) + 1 + rowid AS position
    FROM added_rows
)
JOIN labels USING (relation);
