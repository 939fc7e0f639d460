"""What the benchmarks share: the model, the rows, the clock and the report's header."""

import os
import platform
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import torch
import transformers

from corpora.labelled import read_labelled
from sure_model import hardware
from tests import tiny

BART_LARGE = {
    "d_model": 1024,
    **{f"{stack}_layers": 12 for stack in ("encoder", "decoder")},
    **{f"{stack}_attention_heads": 16 for stack in ("encoder", "decoder")},
    **{f"{stack}_ffn_dim": 4096 for stack in ("encoder", "decoder")},
}


def add_model_options(parser, rows):
    parser.add_argument("--model", help="by default the one that dsre picks for this device")
    parser.add_argument("--random-weights", action="store_true", help="BART-large with no hub")
    parser.add_argument("--data", default=tiny.SAMPLE / "train.json", help="a gold TACRED file")
    parser.add_argument("--rows", type=int, default=rows)


def model_name(options, scratch):
    if not options.random_weights:
        return options.model or hardware.default_model(hardware.best_device())
    config = transformers.BartConfig(**BART_LARGE)
    transformers.BartForConditionalGeneration(config).save_pretrained(scratch)
    tiny.tokenizer("bart", config.vocab_size).save_pretrained(scratch)
    return scratch


def first_rows(file, model, count):
    """A file with fewer rows is repeated."""
    return list(islice(cycle(read_labelled(file, model.schema)), count))


def timed(work):
    """The seconds that `work` takes, the device's included."""
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def dsre_command(*arguments):
    """Run the command line in a process of its own. Returns what it printed."""
    command = [sys.executable, "-m", "dsre", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def print_machine(model):
    if model.device.type == "cuda":
        device = torch.cuda.get_device_name()
    else:
        name = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
        device = f"{name}, {os.cpu_count()} cores"
    print(f"{Path(model.manifest.base_model).name} on {device}, {'bf16' if model.bf16 else 'fp32'}")
