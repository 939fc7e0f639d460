#!/bin/sh
# Installs dsre into an empty environment outside the checkout, and runs the demo there with a tiny
# model. The first argument is a Python that has dsre's test dependencies. A second one, such as
# git+file://$PWD, is installed in place of a freshly built wheel.
set -eu
python=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" .
"$python" -c "import sys; from tests import tiny; tiny.save_model(sys.argv[1])" "$scratch/tiny"
"$python" -m venv "$scratch/env"
sh scripts/install-torch.sh "$scratch/env/bin/python"
"$scratch/env/bin/python" -m pip install --quiet --no-compile "${2:-$(ls "$scratch"/dsre-*.whl)}"

cd "$scratch"
env/bin/dsre demo --model tiny
env/bin/dsre report dsre-demo/work.duckdb -o report.html
env/bin/python - <<'PYTHON'
import spacy

nlp = spacy.blank("en")
nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Ada"}])
nlp.add_pipe("dsre", config={"model": "dsre-demo/gold", "threshold": 0.0})
assert nlp("Ada was a writer.")._.relations
PYTHON
