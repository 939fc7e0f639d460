-- From the probe's epoch_records to weights.

-- One row per instance. A row that is learned early, and stays learned, has a high mean margin.
-- Most distant labels are right, so a row of which the probe knows nothing starts at 3 to 2.
CREATE OR REPLACE TEMP VIEW learning_order AS
SELECT instance,
    min(epoch) FILTER (margin > 0) AS learned_epoch,
    1 / (1 + exp(-round(avg(margin::DOUBLE), 6)) / 1.5) AS quality
FROM epoch_records
GROUP BY instance;

-- Each relation's best row weighs 1, so that a rare or hard relation is not starved.
INSERT INTO weights
SELECT instance, learned_epoch, quality,
    (quality / max(quality) OVER (PARTITION BY relation)) ** 2 AS weight,
    quality < 0.5 AS likely_noisy
FROM learning_order JOIN instances USING (instance)
ORDER BY instance;
