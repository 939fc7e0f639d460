"""Rows trained a second, and the F1 that results: dsre against `Seq2SeqTrainer`.

    python -m benchmarks.training_speed --data DATA/gold/kbp/train.json --dev DATA/gold/kbp/dev.json

All get the same rows, epochs, batch size and schedule, and are scored by dsre's trie scorer.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import transformers

from benchmarks import common
from sure_model import recipe
from sure_model.calibration import micro_f1
from sure_model.model import SureModel
from sure_model.options import DEFAULT_STYLE, PAPER_STYLE, Settings
from sure_model.training import RowList, train


def with_trainer(model, rows, settings, scratch, **arguments):
    sources = model.encoder.sources(rows)
    gold = np.eye(len(model.schema.labels), dtype=bool)[model.label_numbers(rows)]
    summaries = model.encoder.summaries([source.row for source in sources], gold)
    examples = [
        {"input_ids": source.tokens, "labels": model.tokenizer(summary)["input_ids"]}
        for source, summary in zip(sources, summaries, strict=True)
    ]
    network = model.scorer.network
    shared = {
        "num_train_epochs": settings.epochs,
        "per_device_train_batch_size": settings.batch_size,
        "learning_rate": settings.learning_rate,
        "warmup_steps": settings.warmup_steps,
        "weight_decay": settings.weight_decay,
        "use_cpu": model.device.type == "cpu",
        "save_strategy": "no",
        "logging_strategy": "no",
        "disable_tqdm": True,
    }
    trainer = transformers.Seq2SeqTrainer(
        network,
        transformers.Seq2SeqTrainingArguments(scratch, **shared | arguments),
        transformers.DataCollatorForSeq2Seq(model.tokenizer, network),
        examples,
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()


def papers_recipe(model, rows, settings, scratch):
    halves = {
        "per_device_train_batch_size": settings.batch_size // 2,
        "gradient_accumulation_steps": 2,
    }
    with_trainer(model, rows, settings, scratch, **halves)


def trainer_at_its_best(model, rows, settings, scratch):
    best = {"train_sampling_strategy": "group_by_length", "optim": "adamw_torch_fused"}
    with_trainer(model, rows, settings, scratch, bf16=model.bf16, **best)


def with_dsre(model, rows, settings, scratch):
    train(model, RowList(rows), [], settings, Path(scratch) / "checkpoint")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_model_options(parser, rows=200)
    parser.add_argument("--epochs", type=int, help="by default dsre's own choice")
    parser.add_argument("--batch-size", type=int)
    parser.add_argument("--dev", help="a gold file on whose first 1,000 rows F1 is measured")
    options = parser.parse_args()
    # A contender whose F1 is not compared trains for one epoch only.
    contenders = [
        ("dsre", with_dsre, DEFAULT_STYLE, True),
        ("Seq2SeqTrainer at its best, the paper's input", trainer_at_its_best, PAPER_STYLE, True),
        ("Seq2SeqTrainer at its best, dsre's input", trainer_at_its_best, DEFAULT_STYLE, False),
        ("Seq2SeqTrainer, the paper's recipe, fp32", papers_recipe, PAPER_STYLE, False),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        name, rates = common.model_name(options, scratch), []
        for title, fit, style, in_full in contenders:
            model = SureModel.load(name, style=style)
            rows = common.first_rows(options.data, model, options.rows)
            settings = Settings(options.epochs if in_full else 1, options.batch_size)
            settings = recipe.completed(settings, len(rows), model.scorer.network.config)
            if not rates:
                common.print_machine(model)
                print("| Trainer | Rows/s | dsre is faster by | Micro-F1 |\n|---|---|---|---|")
            seconds = common.timed(partial(fit, model, rows, settings, scratch))
            rates.append(settings.epochs * len(rows) / seconds)
            f1 = ""
            if options.dev and in_full:
                dev = common.first_rows(options.dev, model, 1000)
                answers = model.score(dev).probabilities.argmax(axis=1)
                f1 = f"{micro_f1(answers, model.label_numbers(dev), model.schema.negative):.1f}"
            print(f"| {title} | {rates[-1]:.2f} | {rates[0] / rates[-1]:.2f}x | {f1} |", flush=True)


if __name__ == "__main__":
    main()
