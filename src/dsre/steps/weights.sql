-- From epoch_records and the tables evidence and labels to weights. Needs the variables method and
-- no_relation.

-- One row per instance. FineCL's order k is the same from the fifth epoch on.
CREATE TEMP VIEW learning_order AS
SELECT *, if(learned_epoch > 5, 5, learned_epoch) AS k,
    1 / (1 + exp(-round(log_odds, 5))) AS probability
FROM evidence
LEFT JOIN (SELECT instance, min(epoch) AS learned_epoch FROM epoch_records WHERE margin > 0 GROUP BY ALL) USING (instance);

-- FineCL's rule. A row that is never learned is dropped.
CREATE TEMP VIEW finecl AS
SELECT instance, coalesce(0.5 + earliness / 2, 0) AS quality, coalesce(exp(earliness), 0) AS weight
FROM (
    SELECT instance, (k_max - k) / greatest(k_max - k_min, 1) AS earliness
    FROM learning_order, (SELECT min(k) AS k_min, max(k) AS k_max FROM learning_order)
);

-- Each relation's best row weighs 1, so that a rare or hard relation is not starved. Negatives fall
-- off more slowly, since the doubtful ones are also the instructive ones.
CREATE TEMP VIEW by_margin AS
SELECT instance, probability AS quality,
    (probability / best) ** if(relation = getvariable('no_relation'), 2, 4) AS weight
FROM learning_order JOIN instances USING (instance)
JOIN (
    SELECT relation, max(probability) AS best FROM learning_order JOIN instances USING (instance) GROUP BY ALL
) USING (relation);

-- One row per instance whose sentence most likely states another relation than its label.
CREATE TEMP VIEW contradicted AS
SELECT instance, relation AS likelier_relation
FROM evidence JOIN labels ON label = rival_label
WHERE getvariable('method') = 'margin' AND relation != getvariable('no_relation')
    AND log_odds < 0 AND 1 / (1 + exp(-rival_log_odds)) > 0.85;

-- One row per instance whose two names stand close together.
CREATE TEMP VIEW wording AS
SELECT instance, if(forwards, '{subj}', '{obj}') || inside || if(forwards, '{obj}', '{subj}') AS wording
FROM (
    SELECT instance, subj_start < obj_start AS forwards,
        hidden(text[least(subj_end, obj_end) + 1:greatest(subj_start, obj_start)]) AS inside
    FROM instances JOIN sentences USING (sentence)
)
WHERE length(inside) <= 60;

INSERT INTO weights BY NAME
SELECT instance, learned_epoch, quality, weight, quality < 0.5 AS likely_noisy, probe, opinion,
    wording, likelier_relation
FROM (
    FROM finecl WHERE getvariable('method') = 'finecl'
    UNION ALL
    FROM by_margin WHERE getvariable('method') = 'margin'
)
JOIN learning_order USING (instance) LEFT JOIN wording USING (instance) LEFT JOIN contradicted USING (instance)
ORDER BY instance;
