"""Small inputs, written by the tests themselves."""

import json
import re
from pathlib import Path

from corpora.records import Instance, Mention

CLASSES = {
    **{"person": "Q5", "city": "Q515", "country": "Q6256", "state": "Q35657"},
    **{"company": "Q4830453", "job": "Q28640", "film": "Q11424"},
}


def row(marked, relation=None, subj_type=None, obj_type=None, id=0, weight=1.0):
    """An instance from text in which [[ ]] marks the subject and (( )) the object."""
    text = re.sub(r"\[\[|\]\]|\(\(|\)\)", "", marked)

    def offset(mark):
        return len(re.sub(r"\[\[|\]\]|\(\(|\)\)", "", marked[: marked.index(mark)]))

    subj, obj = (
        Mention(offset("[["), offset("]]"), subj_type),
        Mention(offset("(("), offset("))"), obj_type),
    )
    return Instance(id, text, subj, obj, relation, weight)


def tacred(relation="per:city_of_birth", **changes):
    return {
        "id": "a",
        "relation": relation,
        "token": ["Ada", "Byron", "was", "born", "in", "London", "."],
        **{"subj_start": 0, "subj_end": 1, "subj_type": "PERSON"},
        **{"obj_start": 5, "obj_end": 5, "obj_type": "CITY"},
    } | changes


def write_lines(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return Path(name)


def write_array(name, records):
    Path(name).write_text("[\n" + ",\n".join(map(json.dumps, records)) + "\n]\n", "utf-8")
    return Path(name)


def date(time, precision=11):
    return {"type": "time", "value": {"time": f"{time}T00:00:00Z", "precision": precision}}


def claim(value, rank="normal"):
    if isinstance(value, str):
        value = {"type": "wikibase-entityid", "value": {"entity-type": "item", "id": value}}
    return {"mainsnak": {"snaktype": "value", "datavalue": value}, "rank": rank}


def item(id, label, kind=None, aliases=(), page=None, **claims):
    """A Wikidata record. A claim is a Q-id, a datavalue, a whole statement, or a list of those."""
    claims |= {"P31": CLASSES.get(kind, kind)} if kind else {}
    return {
        "type": "item",
        "id": id,
        "labels": {"en": {"language": "en", "value": label}},
        "aliases": {"en": [{"language": "en", "value": alias} for alias in aliases]},
        "sitelinks": {"enwiki": {"site": "enwiki", "title": page or label}},
        "claims": {
            name: [
                v if "mainsnak" in v else claim(v)
                for v in (given if isinstance(given, list) else [given])
            ]
            for name, given in claims.items()
        },
    }
