-- The tables of a database. The note above a table or view, and the one after a column, become
-- their COMMENTs.

-- Facts about this file: its format version and its relation schema.
CREATE TABLE meta (
    key VARCHAR PRIMARY KEY, -- format, schema or no_relation
    value VARCHAR NOT NULL -- The version number, the schema as TOML, or its label for no relation
);

-- One row per command that changed this file.
CREATE TABLE runs (
    run INTEGER PRIMARY KEY, -- Counts from 1
    command VARCHAR NOT NULL, -- align, import or weigh
    finished TIMESTAMP NOT NULL, -- In UTC
    version VARCHAR NOT NULL, -- Of dsre
    inputs JSON NOT NULL, -- The files read, by option
    settings JSON NOT NULL -- The other options
);

-- One row per run and thing counted.
CREATE TABLE counts (
    run INTEGER NOT NULL, -- See runs
    stage VARCHAR NOT NULL, -- What was counted: documents, sentences, pairs and so on
    reason VARCHAR, -- Why these were dropped; null for the stage's total
    count BIGINT NOT NULL -- How many
);

-- One row per item or property of the graph, whatever its type, so that another schema can use it.
CREATE TABLE entities (
    id VARCHAR NOT NULL, -- Q-id
    label VARCHAR, -- English name
    aliases VARCHAR[], -- Other names
    demonyms VARCHAR[], -- What its people are called
    title VARCHAR -- Of its English Wikipedia page
);

-- One row per statement of the graph: all that point to an item, and the schema's literals.
CREATE TABLE statements (
    subject VARCHAR NOT NULL, -- Q-id
    property VARCHAR NOT NULL, -- P-id
    object VARCHAR, -- Q-id; null for a literal
    value VARCHAR -- The literal. A date is YEAR-MM-DD, with 00 for what is not known
);

-- One row per distinct sentence that has an instance.
CREATE TABLE sentences (
    sentence UBIGINT NOT NULL, -- A hash of the text
    document VARCHAR, -- Title of the first document that holds it
    text VARCHAR NOT NULL -- As in the corpus
);

-- One row per sentence, ordered pair and label.
CREATE TABLE instances (
    instance BIGINT NOT NULL, -- Rises in the order of arrival
    id VARCHAR NOT NULL, -- An imported row's own; else the same whenever this sentence, pair and label are aligned
    run INTEGER NOT NULL, -- The run that added it
    sentence UBIGINT NOT NULL, -- See sentences
    subj_start INTEGER NOT NULL, -- First character of the subject in text, from 0
    subj_end INTEGER NOT NULL, -- One past its last character
    obj_start INTEGER NOT NULL, -- First character of the object in text, from 0
    obj_end INTEGER NOT NULL, -- One past its last character
    subj_id VARCHAR, -- The subject's Q-id
    obj_id VARCHAR, -- The object's Q-id; null for a literal
    subj_type VARCHAR, -- The subject's entity type
    obj_type VARCHAR, -- The object's entity type
    subj_link VARCHAR, -- How the subject was linked: link, page, seen, neighbour, unique, tagger, short or pronoun
    obj_link VARCHAR, -- How the object was linked: as for subj_link, or literal
    relation VARCHAR NOT NULL, -- The label
    property VARCHAR -- The property path that gave the label; null for no relation and for an imported row
);

-- One row per instance and epoch of the probe, taken just before it trained on the instance.
CREATE TABLE epoch_records (
    instance BIGINT NOT NULL, -- See instances
    epoch SMALLINT NOT NULL, -- Counts from 1
    margin FLOAT NOT NULL -- Log odds of the label against its best rival; above 0, it was predicted
);

-- One row per instance that has been weighed.
CREATE TABLE weights (
    instance BIGINT NOT NULL, -- See instances
    learned_epoch SMALLINT, -- First epoch in which the probe predicted the label; null if never
    quality DOUBLE NOT NULL, -- From 0 to 1: about the probability that the label is right
    weight DOUBLE NOT NULL, -- How much pretraining uses the row: up to 1, or to e by FineCL's rule
    likely_noisy BOOLEAN NOT NULL, -- Whether quality is below one half
    probe VARCHAR NOT NULL, -- fast or sure: whose epochs the row's records are
    opinion FLOAT, -- The judge's log odds that the label is right; null if it was not asked
    likelier_relation VARCHAR, -- The relation that the sentence most likely states in the label's place; mostly null
    wording VARCHAR -- The words between the two, with other names as … and numbers as 0; null past 60 characters
);

-- The rows of the view bags, which each command that changes this file makes anew.
CREATE TABLE bag_records (
    subj_id VARCHAR, -- The subject's Q-id
    obj_id VARCHAR, -- The object's Q-id; null for a literal
    subject VARCHAR NOT NULL, -- The subject, as written where the two names are longest
    object VARCHAR NOT NULL, -- The object, as written there
    relation VARCHAR NOT NULL, -- The label
    sentences BIGINT NOT NULL, -- How many rows of silver
    best_quality DOUBLE -- The highest quality among them
);

-- One row per sentence, ordered pair and label. The last four columns are null until weigh has run.
CREATE VIEW silver AS
SELECT instance, id, document, text,
    text[subj_start + 1:subj_end] AS subject, -- The subject as written
    text[obj_start + 1:obj_end] AS object, -- The object as written
    subj_start, subj_end, obj_start, obj_end, subj_id, obj_id, subj_type, obj_type,
    subj_link, obj_link, relation, property, likelier_relation, learned_epoch, quality, weight, likely_noisy
FROM instances JOIN sentences USING (sentence) LEFT JOIN weights USING (instance);

-- One row per relation, the noisiest first.
CREATE VIEW noise_by_relation AS
SELECT relation,
    count(*) AS instances, -- How many rows of silver
    sum(likely_noisy::INTEGER)::BIGINT AS likely_noisy, -- How many of them are likely noisy
    avg(weights.likely_noisy::INTEGER) AS noise_rate, -- The share that is likely noisy
    avg(weight) AS mean_weight, -- Their mean weight
    avg(quality) AS mean_quality -- Their mean quality: about the share that is right
FROM instances LEFT JOIN weights USING (instance)
GROUP BY relation
ORDER BY noise_rate DESC, relation;

-- One row per relation and epoch of the probe.
CREATE VIEW learning_curve AS
SELECT relation, epoch,
    coalesce(sum(size) FILTER (learned_epoch <= epoch), 0)::BIGINT AS learned, -- Rows first predicted in this epoch or before
    coalesce(sum(size) FILTER (learned_epoch = epoch), 0)::BIGINT AS newly_learned, -- Rows first predicted in this epoch
    learned / sum(size) AS learned_share -- The share of the relation's rows that is learned
FROM (SELECT relation, learned_epoch, count(*) AS size FROM instances JOIN weights USING (instance) GROUP BY ALL)
CROSS JOIN (SELECT unnest(generate_series(1, max(epoch))) AS epoch FROM epoch_records)
GROUP BY relation, epoch
ORDER BY relation, epoch;

-- One row per relation and wording, those with the most noisy labels first.
CREATE VIEW wordings AS
SELECT relation, wording,
    count(*) AS instances, -- How many rows of silver
    sum(likely_noisy::INTEGER)::BIGINT AS likely_noisy, -- How many of them are likely noisy
    avg(quality) AS mean_quality -- Their mean quality
FROM instances JOIN weights USING (instance)
WHERE wording IS NOT NULL
GROUP BY relation, wording
ORDER BY 4 DESC, relation, wording;

-- One row per entity pair and relation. A literal counts by its wording.
CREATE VIEW bags AS FROM bag_records;

-- One row per fact that no sentence is likely to state.
CREATE VIEW unsupported_facts AS
FROM bags WHERE best_quality < 0.5 AND relation NOT IN (SELECT value FROM meta WHERE key = 'no_relation');

-- One row per stage and reason for which something was left out, summed over all runs.
CREATE VIEW dropped AS
SELECT stage, reason, sum(count)::BIGINT AS count
FROM counts
WHERE reason IS NOT NULL
GROUP BY stage, reason
ORDER BY stage, count DESC;
