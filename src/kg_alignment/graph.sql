-- From the views `entities` and `given_statements` to what the index holds. The schema comes in as
-- the tables `types`, `classes` and `implied_types`.

-- One row per statement. One that points to a merged item points to what that became.
CREATE TABLE merges AS
SELECT subject AS object, min(object) AS successor FROM given_statements WHERE property = 'REDIRECT' GROUP BY subject;
CREATE VIEW statements AS
SELECT subject, property, coalesce(successor, object) AS object, value
FROM given_statements LEFT JOIN merges USING (object);

-- One row per class and type that it falls under. The bound on depth also ends subclass cycles.
CREATE TABLE subclasses AS SELECT subject, object FROM statements WHERE property = 'P279';
CREATE TABLE class_types AS
WITH RECURSIVE below (class, type, depth) AS (
    SELECT class, type, 0 FROM classes
    UNION
    SELECT subclasses.subject, type, depth + 1
    FROM below JOIN subclasses ON subclasses.object = below.class
    WHERE depth < 8
)
SELECT class, type, min(depth) AS depth FROM below GROUP BY ALL;

-- One row per reason to give an entity a type. The lowest `doubt` wins.
CREATE VIEW type_evidence AS
SELECT subject AS id, type, depth AS doubt
FROM statements JOIN class_types ON property = 'P31' AND upper(object) = class
UNION ALL
SELECT id, type, 200 FROM entities, classes WHERE class = '*' AND NOT regexp_full_match(id, 'P\d+')
UNION ALL
-- The graph's classes are loose for nouns such as job titles, and extracts may lack them
-- altogether. Then what a property points to, or from, tells the type.
SELECT id, type, 100 FROM (
    SELECT DISTINCT CASE side WHEN 'subject' THEN subject ELSE object END AS id, type, kind
    FROM statements JOIN implied_types USING (property) JOIN types USING (type)
)
WHERE kind = 'noun' OR id NOT IN (SELECT subject FROM statements WHERE property = 'P31');

-- One row per entity of the schema's classes. `number` is its place in the index's arrays.
CREATE TABLE typed AS
SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS number, id, type_number
FROM (
    SELECT id, (min(doubt * 1000 + type_number) % 1000)::SMALLINT AS type_number
    FROM type_evidence JOIN types USING (type)
    WHERE id IS NOT NULL
    GROUP BY id
);

-- One row per statement between two such entities, whatever its property.
CREATE TABLE links AS
SELECT source.number AS subject, target.number AS object
FROM statements
JOIN typed AS source ON source.id = statements.subject
JOIN typed AS target ON target.id = statements.object;

-- One row per path's end: the schema's facts. Filled by the index builder.
CREATE TABLE facts (subject INTEGER, path SMALLINT, object INTEGER, value VARCHAR);

-- One row per sign that an entity is well known. A noun such as "history" is well known as a job
-- title only if the schema's own facts point to it.
CREATE VIEW pointers AS
SELECT object FROM links JOIN typed ON number = object JOIN types USING (type_number) WHERE kind != 'noun'
UNION ALL
SELECT object FROM facts JOIN typed ON number = object JOIN types USING (type_number) WHERE kind = 'noun';

-- One row per entity, with what linking needs to know of it.
CREATE VIEW nodes AS
SELECT number, type_number, coalesce(gender, 0)::TINYINT AS gender, coalesce(fame, 0)::INTEGER AS fame,
    id IN (SELECT id FROM entities WHERE title IS NOT NULL) AS has_page
FROM typed
LEFT JOIN (SELECT object AS number, count(*) AS fame FROM pointers GROUP BY ALL) USING (number)
LEFT JOIN (
    SELECT subject AS id, max(CASE object WHEN 'Q6581097' THEN 1 WHEN 'Q6581072' THEN 2 END) AS gender
    FROM statements WHERE property = 'P21' GROUP BY ALL
) USING (id);

-- One row per way to write an entity. `origin` is 0 for its label or page title, 1 for an alias
-- and 2 for a demonym. "Paris, Texas" and "Apple (company)" are found as "Paris" and "Apple".
CREATE VIEW given_names AS
SELECT number, kind, unnest([label, title] || aliases || demonyms) AS name,
    unnest([0, 0] || list_resize([]::INTEGER[], len(aliases), 1) || list_resize([]::INTEGER[], len(demonyms), 2)) AS origin
FROM entities JOIN typed USING (id) JOIN types USING (type_number)
UNION ALL
SELECT number, kind, demonym, 2
FROM entities JOIN typed USING (id) JOIN types USING (type_number)
JOIN built_in_demonyms ON label = country
WHERE id IN (SELECT object FROM statements WHERE property IN ('P27', 'P17'));

CREATE VIEW plain_names AS
SELECT number, kind, origin, trim(regexp_replace(name, '^the | \([^()]*\)$|\n', '', 'g')) AS name
FROM given_names
WHERE length(name) BETWEEN 2 AND 120;

CREATE VIEW names AS
SELECT number, origin::TINYINT AS origin, name FROM (
    SELECT number, origin, unnest(CASE
        WHEN kind = 'noun' THEN [name, upper(name[1]) || name[2:]]
        WHEN kind = 'name' AND NOT regexp_matches(name, ', (Inc|Ltd|LLC)|, .* and |University|College')
            THEN [split_part(name, ', ', 1)]
        ELSE [name]
    END) AS name
    FROM plain_names
    WHERE CASE
        -- A job's aliases include its plural and its activity: "actors", "acting".
        WHEN kind = 'noun' THEN length(name) > 2 AND (origin = 0 OR NOT regexp_matches(name, '([^si]s|ing)$'))
        ELSE name != lower(name)
    END
)
WHERE regexp_matches(name, '\pL') AND (length(name) > 2 OR name = upper(name) OR origin = 0);

-- One row per title that a hyperlink to an entity may have.
CREATE VIEW titles AS
SELECT number, 0::TINYINT AS origin, name FROM typed JOIN (
    SELECT id, title AS name FROM entities WHERE title IS NOT NULL
    UNION ALL
    SELECT id, name FROM entities JOIN redirects USING (title)
) USING (id);
