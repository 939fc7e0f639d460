#!/bin/sh
# On Linux the usual build of torch brings gigabytes of CUDA libraries, so a machine with no GPU
# gets a CPU build for the given Python. Elsewhere, torch comes with dsre's other dependencies.
set -eu
if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then
    "$1" -m pip install --quiet --retries 1 --index-url https://download.pytorch.org/whl/cpu \
        'torch>=2.16' || echo "No CPU build of torch was reached, so the usual one is used." >&2
fi
