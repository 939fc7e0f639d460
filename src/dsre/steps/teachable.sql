-- The rows that pretraining may draw, as the view `candidates`. Needs the table `excluded` and the
-- variables weighted and pronouns.

CREATE TEMP MACRO letters(text) AS regexp_replace(lower(text), '-[lr][rsc]b-|[^\pL\pN]', '', 'g');

-- One row per instance, with its two names. An entity's key is its id, or else its name.
CREATE TEMP VIEW named AS
SELECT instance, text, letters(text[subj_start + 1:subj_end]) AS subject, letters(text[obj_start + 1:obj_end]) AS object,
    coalesce(subj_id, subject) AS subj_key, coalesce(obj_id, object) AS obj_key
FROM instances JOIN sentences USING (sentence) WHERE (SELECT count(*) FROM excluded) > 0;

-- One row per excluded pair of names, in both orders. A pronoun names no one.
CREATE TEMP VIEW excluded_pairs AS
SELECT unnest([letters(subject), letters(object)]) AS subject, unnest([letters(object), letters(subject)]) AS object
FROM excluded
WHERE NOT list_has_any([lower(subject), lower(object)], getvariable('pronouns'));

-- The instances that share a sentence or a pair with an excluded row. A pair that leaks under one
-- wording is left out under all.
CREATE TEMP TABLE leaks AS
SELECT instance FROM named SEMI JOIN (
    FROM named WHERE letters(text) IN (SELECT letters(text) FROM excluded)
    UNION ALL
    FROM named SEMI JOIN excluded_pairs USING (subject, object)
) USING (subj_key, obj_key);

-- One row per instance, with the label that it is taught with. A new label is wrong more often than
-- a good row's own, so it weighs less.
CREATE TEMP VIEW taught AS
SELECT instances.* REPLACE (coalesce(likelier_relation, relation) AS relation),
    if(likelier_relation IS NULL, coalesce(weight, 1), 0.2) AS weight,
    likely_noisy IS NOT TRUE OR likelier_relation IS NOT NULL AS trusted
FROM instances LEFT JOIN (FROM weights WHERE getvariable('weighted')) USING (instance);

CREATE TEMP VIEW candidates AS FROM taught ANTI JOIN leaks USING (instance);
