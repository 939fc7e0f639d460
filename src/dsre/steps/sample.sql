-- The rows to use, as the view `taken`. Needs the view `candidates` and the variables seed, size,
-- negative_share and no_relation.

CREATE TEMP MACRO chance(id, purpose) AS
    (md5_number_lower(concat_ws(' ', id::VARCHAR, purpose, getvariable('seed'))) + 1.0) / 2 ** 64;

-- Taking rows by ascending `turn` draws them with chances in proportion to their weights.
-- A fact gives three rows at most.
CREATE TEMP VIEW capped AS
SELECT instance, relation, subj_type, obj_type, weight,
    relation IS NOT DISTINCT FROM getvariable('no_relation') AS is_negative,
    -ln(chance(id, 'draw')) / weight AS turn
FROM candidates WHERE weight > 0
QUALIFY row_number() OVER (
    PARTITION BY concat_ws(' ', coalesce(subj_id, id), obj_id), relation ORDER BY turn, instance
) <= 3;

-- Each relation, and each type pair of negatives, gets a share that grows with the square root of
-- its size.
CREATE TEMP TABLE queue AS
SELECT instance, relation, is_negative, weight,
    row_number() OVER (stratum ORDER BY turn, instance) / sqrt(count(*) OVER stratum) AS place
FROM capped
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
