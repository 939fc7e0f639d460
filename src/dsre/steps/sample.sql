-- The rows to use, as the view `taken`. Needs the view `candidates` and the variables seed, size,
-- negative_share and no_relation.

CREATE TEMP MACRO chance(id, purpose) AS
    (md5_number_lower(concat_ws(' ', id::VARCHAR, purpose, getvariable('seed'))) + 1.0) / 2 ** 64;

-- Taking rows by ascending `turn` draws them with chances in proportion to their weights.
-- A fact gives three rows at most.
CREATE TEMP VIEW capped AS
SELECT instance, relation, subj_type, obj_type, weight, trusted,
    relation IS NOT DISTINCT FROM getvariable('no_relation') AS is_negative,
    -ln(chance(id, 'draw')) / weight AS turn
FROM candidates WHERE weight > 0
QUALIFY row_number() OVER (
    PARTITION BY concat_ws(' ', coalesce(subj_id, id), obj_id), relation ORDER BY turn, instance
) <= 3;

-- Each relation, and each type pair of negatives, gets a share that grows with the square root of
-- its trusted rows. One with none still gets some.
CREATE TEMP TABLE queue AS
SELECT instance, relation, is_negative, weight, turn,
    hash(relation, if(is_negative, concat(subj_type, ' ', obj_type), '')) AS stratum,
    row_number() OVER (same ORDER BY turn, instance) / sqrt(10 + count_if(trusted) OVER same) AS place
FROM capped
WINDOW same AS (PARTITION BY relation, if(is_negative, concat(subj_type, ' ', obj_type), ''));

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

-- The loss makes up for what drawing could not do: where most rows are taken, poor ones are too.
-- Together, a relation's rows weigh as much as it has rows.
CREATE TEMP VIEW lessons AS
SELECT instance, relation, round(owed / avg(owed) OVER (PARTITION BY stratum), 5) AS weight
FROM (SELECT *, weight / (1 - exp(-weight * max(turn) OVER (PARTITION BY stratum))) AS owed FROM taken);
