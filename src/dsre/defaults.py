"""Defaults that the commands and the functions share."""

from typing import Literal

Probe = Literal["fast", "sure"]
WeighingMethod = Literal["margin", "finecl"]
TripleFormat = Literal["jsonl", "csv", "duckdb"]
ExportFormat = Literal["tacred", "opennre", "summaries", "parquet"]

ALIGN_NEGATIVE_SHARE = 0.5
PROBE_EPOCHS = {"fast": 8, "sure": 2}
CPU_PROBE_ROWS = 4_000
GPU_PROBE_ROWS = 100_000
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
SAMPLE_NEGATIVE_SHARE = 1 / 3
CPU_SAMPLE_ROWS = 12_000
GPU_SAMPLE_ROWS = 200_000
TAGGER = "dslim/bert-base-NER"
THRESHOLD = 0.6
WIKIDATA_API = "https://www.wikidata.org/w/api.php"
DEMO_FOLDER = "dsre-demo"
