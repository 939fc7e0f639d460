-- The rows that pretraining uses, as the table `sample`. Needs the table `excluded` and the
-- variables seed, size, negative_share, no_relation and weighted.

CREATE TEMP MACRO letters(text) AS regexp_replace(lower(text), '-[lr][rsc]b-|[^\pL\pN]', '', 'g');
CREATE TEMP MACRO chance(id, purpose) AS
    (md5_number_lower(concat_ws(' ', id, purpose, getvariable('seed'))) + 1.0) / 2 ** 64;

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

-- Taking rows by ascending `turn` draws them with chances in proportion to their weights.
-- An entity pair that leaks under one wording is left out under all.
CREATE TEMP VIEW candidates AS
SELECT instance, relation, subj_type, obj_type,
    concat_ws(' ', coalesce(subj_id, id), obj_id) AS pair,
    relation IS NOT DISTINCT FROM getvariable('no_relation') AS is_negative,
    if(getvariable('weighted'), weights.weight, 1) AS used_weight,
    -ln(chance(id, 'draw')) / used_weight AS turn
FROM instances LEFT JOIN weights USING (instance)
ANTI JOIN leaks USING (instance)
ANTI JOIN (FROM instances SEMI JOIN leaks USING (instance)) USING (subj_id, obj_id)
WHERE used_weight > 0;

-- A fact gives three rows at most. Each relation, and each type pair of negatives, then gets a
-- share that grows with the square root of its size.
CREATE TEMP TABLE queue AS
SELECT instance, is_negative, used_weight,
    row_number() OVER (stratum ORDER BY turn, instance) / sqrt(count(*) OVER stratum) AS place
FROM (FROM candidates QUALIFY row_number() OVER (PARTITION BY pair, relation ORDER BY turn, instance) <= 3)
WINDOW stratum AS (PARTITION BY relation, if(is_negative, concat(subj_type, ' ', obj_type), ''));

-- Where negatives are short, positives fill the sample. Where positives are, it shrinks.
SET VARIABLE positives = (
    SELECT least(
        count(*) FILTER (NOT is_negative),
        getvariable('size') - least(count(*) FILTER (is_negative), floor(getvariable('size') * getvariable('negative_share')))
    )::BIGINT FROM queue
);
SET VARIABLE negatives = least(
    getvariable('size') - getvariable('positives'),
    ceil(getvariable('positives') * getvariable('negative_share') / (1 - getvariable('negative_share')))
)::BIGINT;
CREATE TEMP VIEW taken AS
(FROM queue WHERE NOT is_negative ORDER BY place, instance LIMIT getvariable('positives'))
UNION ALL
(FROM queue WHERE is_negative ORDER BY place, instance LIMIT getvariable('negatives'));

-- In the loss, a relation weighs as much as it has rows, however noisy it is.
CREATE TEMP TABLE sample AS
SELECT row_number() OVER (ORDER BY chance(id, 'order'), instance) - 1 AS position,
    id, text, subj_start, subj_end, subj_type, obj_start, obj_end, obj_type, relation,
    round(used_weight / avg(used_weight) OVER (PARTITION BY relation), 5) AS weight
FROM taken JOIN instances USING (instance) JOIN sentences USING (sentence)
ORDER BY position;
