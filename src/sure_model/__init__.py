"""SuRE: relation extraction by summarization, with one-pass trie scoring."""

import os

# On a CPU, page faults for fresh tensors otherwise take a fifth of a training step.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
