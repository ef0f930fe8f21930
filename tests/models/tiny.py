"""Tiny checkpoints with random weights, laid out as each family's publisher does."""

import io
import json
from functools import cache
from pathlib import Path

import sentencepiece
import torch
import transformers
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_CODES
from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

ENGLISH = (
    "The old house stands by the river, and nobody lives there.",
    "Maria sent 25 letters to Peter in 1998.",
    "Why did the children not tell us the truth?",
    "translate English to German: French Romanian",
)
GERMAN = ("Das alte Haus steht am Fluss, und niemand wohnt dort.", "Warum haben die Kinder uns nichts gesagt?")
BART_SHAPE = {
    "d_model": 32,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 48,
    "max_position_embeddings": 256,
    "scale_embedding": True,
    "forced_eos_token_id": None,
}
T5_SHAPE = {"d_model": 32, "d_kv": 12, "d_ff": 48, "num_layers": 2, "num_decoder_layers": 3, "num_heads": 4}


@cache
def train_sentencepiece(lines=ENGLISH + GERMAN, **options) -> bytes:
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        vocab_size=120,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def write_sentencepiece(path: Path, lines=ENGLISH + GERMAN, **options) -> list[str]:
    """Train a SentencePiece model on the lines, write it, and return its pieces."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(train_sentencepiece(lines, **options))
    model = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return [model.id_to_piece(index) for index in range(len(model))]


def write_json(path: Path, value) -> None:
    path.write_text(json.dumps(value, indent=2), encoding="utf-8")


def numbered(tokens) -> dict[str, int]:
    return {token: index for index, token in enumerate(dict.fromkeys(tokens))}


def save(folder: Path, config, tokenizer_config):
    """Write a checkpoint, and return its Transformers model.

    Every tensor is random, norms and biases too, so that a tensor in the wrong place changes the output.
    """
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    with torch.no_grad():
        for name, tensor in model.named_parameters():
            if tensor.requires_grad:
                is_gain = "norm.weight" in name or "norm_embedding.weight" in name
                tensor.normal_(mean=1.0 if is_gain else 0.0, std=0.3)
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_(0, 0.3)
    model.save_pretrained(folder)
    write_json(folder / "tokenizer_config.json", tokenizer_config)
    return model


def marian(folder: Path, targets=(), separate=False):
    source = write_sentencepiece(folder / "source.spm", ENGLISH)[3:]
    target = write_sentencepiece(folder / "target.spm", GERMAN)[3:]
    tags = [f">>{code}<<" for code in targets]
    if separate:
        source_ids = numbered(["</s>", "<unk>", *tags, *source, "<pad>"])
        target_ids = numbered(["</s>", "<unk>", *target, "<pad>"])
        write_json(folder / "target_vocab.json", target_ids)
    else:
        source_ids = target_ids = numbered(["</s>", "<unk>", *tags, *source, *target, "<pad>"])
    write_json(folder / "vocab.json", source_ids)
    config = transformers.MarianConfig(
        **BART_SHAPE,
        vocab_size=len(source_ids),
        decoder_vocab_size=len(target_ids),
        share_encoder_decoder_embeddings=not separate,
        activation_function="swish",
        eos_token_id=0,
        pad_token_id=target_ids["<pad>"],
        decoder_start_token_id=target_ids["<pad>"],
    )
    languages = {"source_lang": "en", "target_lang": "gem" if targets else "de"}
    return save(folder, config, {"tokenizer_class": "MarianTokenizer", "separate_vocabs": separate, **languages})


def nllb(folder: Path):
    pieces = write_sentencepiece(folder / "sentencepiece.bpe.model", model_type="bpe")
    config = transformers.M2M100Config(**BART_SHAPE, vocab_size=len(pieces) + len(NLLB_CODES) + 4)
    model = save(folder, config, {"tokenizer_class": "NllbTokenizer", "additional_special_tokens": NLLB_CODES})
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(folder)  # adds tokenizer.json
    return model


def m2m(folder: Path):
    pieces = write_sentencepiece(folder / "sentencepiece.bpe.model", model_type="bpe")
    ids = numbered(["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces[3:])])
    write_json(folder / "vocab.json", ids)
    tags = [f"__{code}__" for code in M2M_CODES["m2m100"]]
    write_json(folder / "special_tokens_map.json", {"additional_special_tokens": tags})
    config = transformers.M2M100Config(**BART_SHAPE, vocab_size=len(ids) + len(tags) + 8)
    return save(folder, config, {"tokenizer_class": "M2M100Tokenizer"})


def mbart(folder: Path, codes=tuple(MBART_CODES)):
    pieces = write_sentencepiece(folder / "sentencepiece.bpe.model")
    write_json(folder / "special_tokens_map.json", {"additional_special_tokens": codes})
    config = transformers.MBartConfig(**BART_SHAPE, vocab_size=len(pieces) + len(codes) + 2, decoder_start_token_id=2)
    return save(folder, config, {"tokenizer_class": "MBart50Tokenizer", "bos_token": "<s>"})


def t5(folder: Path, **options):
    pieces = write_sentencepiece(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    config = transformers.T5Config(**T5_SHAPE | options, vocab_size=len(pieces) + 104, decoder_start_token_id=0)
    return save(folder, config, {"tokenizer_class": "T5Tokenizer"})


def madlad(folder: Path):
    tags = "<2en>,<2de>,<2zh>,<2zh_Hant>,<2translate>,<2back_translated>"
    pieces = write_sentencepiece(folder / "spiece.model", user_defined_symbols=tags)
    config = transformers.T5Config(
        **T5_SHAPE,
        vocab_size=len(pieces),
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        decoder_start_token_id=0,
        pad_token_id=1,
        eos_token_id=2,
    )
    return save(folder, config, {"tokenizer_class": "T5Tokenizer", "extra_ids": 0, "pad_token": "<s>"})


def generate(reference, ids, limit=12, first=None):
    """Return the ids that Transformers writes after the start token, and the log-probability of those it chose."""
    start = [reference.config.decoder_start_token_id]
    if first is not None:
        start.append(first)
    result = reference.generate(
        torch.tensor([ids]),
        decoder_input_ids=torch.tensor([start]),
        max_length=limit + 1,
        suppress_tokens=[reference.config.pad_token_id] if reference.config.model_type == "marian" else None,
        min_length=2,  # CTranslate2 never ends at once
        use_cache=False,
        output_scores=True,
        return_dict_in_generate=True,
    )
    score = torch.cat(result.scores).log_softmax(1).max(1).values.sum().item()
    return [token for token in result.sequences[0, 1:].tolist() if token != reference.config.eos_token_id], score
