"""dsre's calibration against the paper's threshold, by how many dev rows there are.

    python -m benchmarks.calibration MODEL GOLD

Each rule is fitted to a random part of the gold file and scored on the rest, 20 times over.
"""

import argparse
from functools import partial

import numpy as np

from benchmarks.stages import TACRED_NEGATIVE_SHARE
from corpora.labelled import read_labelled
from sure_model.calibration import calibrate, micro_f1
from sure_model.model import SureModel

DRAWS, DEV_SIZES = 20, (30, 200, 1000)


def most_probable(probabilities, gold, schema, share):
    return partial(np.argmax, axis=1)


def papers_threshold(probabilities, gold, schema, share):
    """Section 3.4 of Lu et al. 2022: no relation if its probability is above the best threshold."""
    negative = schema.negative

    def decide(scores, threshold):
        relations = scores * (np.arange(scores.shape[1]) != negative)
        return np.where(scores[:, negative] < threshold, relations.argmax(axis=1), negative)

    seen = np.unique([0, 1, *probabilities[:, negative]])
    rules = [partial(np.argmax, axis=1)]
    rules += [partial(decide, threshold=between) for between in (seen[1:] + seen[:-1]) / 2]
    return max(rules, key=lambda rule: micro_f1(rule(probabilities), gold, negative, share))


def dsre_rule(probabilities, gold, schema, share):
    return partial(calibrate(probabilities, gold, schema, share).decide, schema=schema)


def compare(probabilities, gold, schema):
    orders = [np.random.default_rng(draw).permutation(len(gold)) for draw in range(DRAWS)]

    def mean_f1(fit, size, share):
        scores = []
        for dev, rest in (np.split(order, [size]) for order in orders):
            rule = fit(probabilities[dev], gold[dev], schema, share)
            scores.append(micro_f1(rule(probabilities[rest]), gold[rest], schema.negative, share))
        return np.mean(scores)

    print("| Dev rows | Most probable label | The paper's threshold | dsre |\n|---|---|---|---|")
    for size in DEV_SIZES:
        cells = [
            f"{mean_f1(fit, size, None):.1f} ({mean_f1(fit, size, TACRED_NEGATIVE_SHARE):.1f})"
            for fit in (most_probable, papers_threshold, dsre_rule)
        ]
        print(f"| {size:,} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("gold")
    options = parser.parse_args()
    model = SureModel.load(options.model)
    rows = read_labelled(options.gold, model.schema)
    compare(model.score(rows).probabilities, model.label_numbers(rows), model.schema)


if __name__ == "__main__":
    main()
