"""Seconds to extract triples from news through each interface, beside the usual alternative.

    python -m benchmarks.extraction_speed MODEL DATA

The alternative is transformers' pipeline with the same tagger, then a RoBERTa classifier in sorted
batches. It is given dsre's sentences and pairs for nothing, and is not trained: only time counts.
"""

import argparse
import json
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import spacy
import transformers

import dsre
from benchmarks.common import dsre_command, timed
from benchmarks.marker_classifier import Classifier
from corpora.documents import read_documents
from dsre.defaults import TAGGER
from kg_alignment import sentences

SENTENCE = "Ada Lovelace was born in London."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model folder")
    parser.add_argument("data", type=Path)
    parser.add_argument("--articles", type=int, default=295, help="the last so many")
    options = parser.parse_args()
    articles = reversed(list(read_documents(options.data / "text/wikinews.csv.gz")))
    news = [article.text for article in islice(articles, options.articles)]
    model, nlp = dsre.load(options.model), spacy.blank("en")
    nlp.add_pipe("dsre", config={"model": options.model})
    sure = model.sure
    tagger = transformers.pipeline("ner", TAGGER, aggregation_strategy="first", device=sure.device)
    classifier = Classifier(sure.schema, sure.constraints).to(sure.device)
    nlp(SENTENCE)

    def alternative(split, pairs):
        tagger(sorted(split, key=len), batch_size=32)
        classifier.probabilities(pairs)

    print("| Sentences | Pairs | Command | Python | spaCy | Alternative |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "texts.jsonl"
        for texts in ([SENTENCE], news):
            file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
            split = [text[start:end] for text in texts for start, end in sentences.split(text)]
            pairs = [as_row(triple) for triple in model.extract(texts, threshold=0)]
            contenders = [
                partial(dsre_command, "extract", options.model, file),
                partial(model.extract, texts),
                partial(list, nlp.pipe(texts)),
                partial(alternative, split, pairs),
            ]
            seconds = " | ".join(f"{timed(work):.2f}" for work in contenders)
            print(f"| {len(split):,} | {len(pairs):,} | {seconds} |", flush=True)


def as_row(triple):
    subj = dsre.Mention(triple.subj_start, triple.subj_end, triple.subj_type)
    obj = dsre.Mention(triple.obj_start, triple.obj_end, triple.obj_type)
    return dsre.Instance(0, triple.sentence, subj, obj)


if __name__ == "__main__":
    main()
