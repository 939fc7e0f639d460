from corpora.labelled import read_instances
from tests.tiny import SAMPLE


def test_the_test_rows_are_about_other_entities():
    others = "".join((SAMPLE / name).read_text() for name in ("wikidata.json", "corpus.jsonl"))
    others += " ".join(
        row.text for n in ("train", "dev") for row in read_instances(SAMPLE / f"{n}.json")
    )
    full_names = {row.subject for row in read_instances(SAMPLE / "test.json") if " " in row.subject}
    assert len(full_names) > 10
    assert not {name for name in full_names if name in others}
