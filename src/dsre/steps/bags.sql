-- Fills bag_records anew. Grouping a million rows by their names takes too long for a view.

-- One row per bag. `example` holds the instance with the longest names in its low 40 bits.
CREATE OR REPLACE TEMP TABLE bag_sizes AS
SELECT count(*) AS sentences, max(quality) AS best_quality,
    max(((subj_end - subj_start + obj_end - obj_start)::BIGINT << 40) + instance) AS example
FROM instances JOIN sentences USING (sentence) LEFT JOIN weights USING (instance)
GROUP BY relation,
    hash(subj_id, if(subj_id IS NULL, text[subj_start + 1:subj_end], NULL)),
    hash(obj_id, if(obj_id IS NULL, text[obj_start + 1:obj_end], NULL));

DELETE FROM bag_records;
INSERT INTO bag_records
SELECT subj_id, obj_id, text[subj_start + 1:subj_end], text[obj_start + 1:obj_end], relation,
    bag_sizes.sentences, best_quality
FROM bag_sizes JOIN instances ON instance = example % (1::BIGINT << 40) JOIN sentences USING (sentence);
