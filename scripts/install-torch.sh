#!/bin/sh
# Installs torch for the given Python. On Linux its usual build brings gigabytes of CUDA libraries,
# so a machine with no GPU gets a CPU build: from pip's own sources, or else from PyTorch's.
set -eu
python=$1
version=2.13.0
install() { "$python" -m pip install --quiet "$@"; }

"$python" -c "import torch" 2>/dev/null && exit 0
if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then
    install "torch==$version+cpu" 2>/dev/null && exit 0
    install --retries 1 --index-url https://download.pytorch.org/whl/cpu "torch==$version" && exit 0
    echo "No CPU build of torch could be reached, so the usual one is installed." >&2
fi
install "torch==$version"
