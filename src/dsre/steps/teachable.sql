-- The rows that pretraining may draw, as the view `candidates`. Needs the table `excluded` and the
-- variable weighted.

CREATE TEMP MACRO letters(text) AS regexp_replace(lower(text), '-[lr][rsc]b-|[^\pL\pN]', '', 'g');

-- The instances that share a sentence, or a pair of names, with an excluded gold row.
CREATE TEMP TABLE leaks AS
SELECT instance FROM instances JOIN sentences USING (sentence)
WHERE (SELECT count(*) FROM excluded) > 0 AND (
    letters(text) IN (SELECT letters(text) FROM excluded)
    OR letters(text[subj_start + 1:subj_end]) || ' ' || letters(text[obj_start + 1:obj_end]) IN (
        SELECT unnest([letters(subject) || ' ' || letters(object), letters(object) || ' ' || letters(subject)])
        FROM excluded
    )
);

-- One row per instance, with the label that it is taught with. A new label is wrong more often than
-- a good row's own, so it weighs less.
CREATE TEMP VIEW taught AS
SELECT instances.* REPLACE (coalesce(likelier_relation, relation) AS relation),
    if(likelier_relation IS NULL, coalesce(weight, 1), 0.2) AS weight,
    likely_noisy IS NOT TRUE OR likelier_relation IS NOT NULL AS trusted
FROM instances LEFT JOIN (FROM weights WHERE getvariable('weighted')) USING (instance);

-- An entity pair that leaks under one wording is left out under all.
CREATE TEMP VIEW candidates AS
FROM taught
ANTI JOIN leaks USING (instance)
ANTI JOIN (FROM instances SEMI JOIN leaks USING (instance)) USING (subj_id, obj_id);
