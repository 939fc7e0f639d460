"""Defaults that the commands and the functions share."""

ALIGN_NEGATIVE_SHARE = 0.5
PROBE_EPOCHS = 8
SAMPLE_NEGATIVE_SHARE = 1 / 3
CPU_SAMPLE_ROWS = 12_000
GPU_SAMPLE_ROWS = 200_000
WIKIDATA_API = "https://www.wikidata.org/w/api.php"
DEMO_FOLDER = "dsre-demo"
