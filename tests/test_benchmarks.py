"""The benchmarks that users run must keep working. Nothing here is timed."""

import subprocess
import sys
from pathlib import Path

from benchmarks import tacred
from tests import tiny

# `make gpu-check` must work where these are not installed.
WITHOUT_DUCKDB_OR_SPACY = """
import sys
sys.modules.update(duckdb=None, spacy=None)
import tests.conftest, tests.sure_model.test_cuda
from benchmarks import common, scoring_speed, training_speed
common.BART_LARGE.update(d_model=16, encoder_layers=2, decoder_layers=1)
common.BART_LARGE.update(encoder_ffn_dim=8, decoder_ffn_dim=8, vocab_size=3000)
sys.argv[1:] = ["--random-weights", "--rows", "8"]
scoring_speed.main()
sys.argv += ["--epochs", "1"]
training_speed.main()
"""


def test_tacred_experiments_on_a_stand_in(base_model, capsys):
    arguments = [str(tiny.SAMPLE), "--model", str(base_model), "--seeds", "0", "--epochs", "1"]
    tacred.main(arguments)
    table = capsys.readouterr().out
    cells = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    assert [(row[0], row[3]) for row in cells] == [
        ("1%", "50.4"),
        ("5%", "65.3"),
        ("10%", "68.7"),
        ("100%", "73.6"),
    ]
    assert all(0 <= float(row[1]) <= 100 for row in cells)
    tacred.main(arguments)  # finished runs are not done again, which would refuse to overwrite
    assert capsys.readouterr().out == table


def test_the_speed_tables_need_neither_duckdb_nor_spacy():
    command = [sys.executable, "-c", WITHOUT_DUCKDB_OR_SPACY]
    result = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("x |") == 8
