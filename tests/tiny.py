"""Real models of each family, small enough for tests, with tokenizers trained on the spot."""

from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import corpora
from corpora.schema import BUILT_IN

FAMILIES = ["bart", "pegasus", "t5"]
SAMPLE = Path(corpora.__file__).parent / "sample"
_SPECIAL = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}


def tokenizer(family, size=1500):
    special = list(_SPECIAL.values())
    if family == "bart":
        backend = Tokenizer(models.BPE())
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=size, special_tokens=special, initial_alphabet=alphabet, show_progress=False
        )
    else:
        backend = Tokenizer(models.Unigram())
        backend.pre_tokenizer, backend.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        trainer = trainers.UnigramTrainer(
            vocab_size=1200, special_tokens=special, unk_token="<unk>", show_progress=False
        )
    backend.train([str(path) for path in [SAMPLE / "corpus.jsonl", *BUILT_IN.values()]], trainer)
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>" if family == "bart" else "$A </s>",
        special_tokens=[("<s>", 0), ("</s>", 2)],
    )
    names = {f"{role}_token": token for role, token in _SPECIAL.items()}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **names)


def config(family, vocab_size, dropout, spread):
    shared = {"vocab_size": vocab_size, "d_model": 32, "pad_token_id": 1, "eos_token_id": 2}
    if family == "t5":
        sizes = {"d_kv": 12, "d_ff": 64, "num_layers": 2, "num_heads": 2}
        return transformers.T5Config(
            **shared, **sizes, dropout_rate=dropout, decoder_start_token_id=1
        )
    for stack in ("encoder", "decoder"):
        shared |= {f"{stack}_layers": 2, f"{stack}_attention_heads": 2, f"{stack}_ffn_dim": 64}
    shared |= {"dropout": dropout, "init_std": spread, "max_position_embeddings": 512}
    if family == "bart":
        return transformers.BartConfig(**shared, bos_token_id=0, decoder_start_token_id=2)
    return transformers.PegasusConfig(**shared, decoder_start_token_id=1, scale_embedding=True)


def save_model(path, family="bart", dropout=0.1, spread=0.05):
    """A large `spread` of the weights makes scores depend strongly on every input token."""
    torch.manual_seed(0)
    words = tokenizer(family)
    network = transformers.AutoModelForSeq2SeqLM.from_config(
        config(family, len(words), dropout, spread)
    )
    if family != "t5":
        network.final_logits_bias.normal_(std=spread)
    network.save_pretrained(path)
    words.save_pretrained(path)
    return path


def save_tagger(path, labels):
    """A real token classifier with no layers, whose weights give each word its label."""
    words, names = ["[PAD]", "[UNK]", "-", *labels], ["O", "B-PER", "I-PER", "B-LOC"]
    backend = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    sizes = {"hidden_size": 4, "num_hidden_layers": 0, "num_attention_heads": 1}
    network = transformers.BertForTokenClassification(
        transformers.BertConfig(vocab_size=len(words), id2label=dict(enumerate(names)), **sizes)
    )
    chosen = [names.index((labels | {"-": "I-PER"}).get(word, "O")) for word in words]
    network.bert.embeddings.word_embeddings.weight.data = torch.eye(4)[chosen]
    network.classifier.weight.data = torch.eye(4)
    network.save_pretrained(path)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="[PAD]"
    ).save_pretrained(path)
    return path
