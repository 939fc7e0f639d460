DROP TABLE IF EXISTS triples;

-- One row per triple that dsre extract found.
CREATE TABLE triples (
    subject VARCHAR NOT NULL, -- As written
    relation VARCHAR NOT NULL, -- The label
    object VARCHAR NOT NULL, -- As written
    score DOUBLE NOT NULL, -- About the chance that the triple is right
    sentence VARCHAR NOT NULL, -- The sentence that states it
    document VARCHAR NOT NULL, -- The document's id, or else its title, or else its file and number
    sentence_start BIGINT NOT NULL, -- First character of the sentence in the document, from 0
    subj_start INTEGER NOT NULL, -- First character of the subject in the sentence, from 0
    subj_end INTEGER NOT NULL, -- One past its last character
    obj_start INTEGER NOT NULL, -- First character of the object in the sentence, from 0
    obj_end INTEGER NOT NULL, -- One past its last character
    subj_type VARCHAR NOT NULL, -- The subject's entity type
    obj_type VARCHAR NOT NULL, -- The object's entity type
    subj_id VARCHAR, -- The subject's Q-id, if a graph was given and has it
    obj_id VARCHAR, -- The object's Q-id, likewise
    in_graph BOOLEAN -- Whether the graph has this fact; null if none was given
);
