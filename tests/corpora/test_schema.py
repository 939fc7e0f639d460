from pathlib import Path

import pytest

from corpora.errors import DsreError
from corpora.schema import load_schema, parse_schema

TWO = '[relations.a]\ntemplate = "{subj} likes {obj}"\n[relations.b]\n'


@pytest.mark.parametrize(("name", "labels"), [("tacred", 42), ("retacred", 40), ("semeval", 19)])
def test_built_in_schemas_survive_printing_and_saving(run, name, labels):
    schema = load_schema(name)
    assert len(schema.labels) == labels
    Path("mine.toml").write_text(run("schema", "show", name).stdout)
    assert load_schema("mine.toml") == parse_schema(schema.to_toml(), "x") == schema
    assert parse_schema(schema.to_toml(), "x").labels == schema.labels


def test_tacred_has_the_papers_three_template_sets():
    schema = load_schema("tacred")
    sets = [schema.templates(variant) for variant in (None, "semantic2", "structural")]
    assert len({template for templates in sets for template in templates}) == 3 * 42


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO + 'template = "{subj}  likes {obj}"', "s.toml:3: a and b have the same template"),
        (TWO + 'template = "{subj} sleeps"', "s.toml:3: the template '{subj} sleeps' needs both"),
        (TWO + 'template = "{subj} {obj}"\nsubject = ["X"]', "b uses the type 'X'"),
        (TWO + 'template = "{subj} {obj}"\nwikidata = ["P1//P2"]', "not a property path"),
        (TWO + 'tempalte = "{subj} {obj}"', "s.toml:3: b: the key 'tempalte' is unknown"),
        (TWO + "template = 3", "s.toml:3: b: template is of the wrong sort"),
        (TWO.replace(".b]", ".NA]") + 'template = "{subj} {obj}"', 'Begin with no_relation = "NA"'),
        (
            TWO + 'template = "{subj} {obj}"\n[types]\nA.tags = ["X"]\nB.tags = ["x"]',
            "s.toml:7: A and B both have the tag",
        ),
        ('no_relation = "c"\n' + TWO + 'template = "{subj} {obj}"', "s.toml:1: 'c' is not under"),
        (TWO + 'template = "{subj} {obj}"\nwikidata = ["wdt:P19"]', "the bare id, P19"),
        (TWO + 'template = "{subj} {obj}"\n[types.A]\nclasses = ["wd:Q5"]', "the bare id, Q5"),
        ("[relations.film:director]", "needs quotes"),
        ("[relations", "not valid TOML"),
        ("format = 2", "Upgrade dsre"),
    ],
)
def test_each_mistake_is_named(text, message):
    with pytest.raises(DsreError) as error:
        parse_schema(text, "s.toml")
    assert message in str(error.value)
