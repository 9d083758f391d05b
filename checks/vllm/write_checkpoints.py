"""Writes two checkpoints with no weights: gpt-oss, and a model that thinks in tags."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from openai_harmony import HarmonyEncodingName, load_harmony_encoding
from tokenizers import AddedToken, Tokenizer
from transformers.convert_slow_tokenizer import TikTokenConverter

SPECIAL_IDS = range(199998, 200019)
SAMPLE = '<|start|>We\'LL go: {"a":12345}\n\n  Tromsø 東京 🌧<|reserved_200013|>|end|><|call|>'

GPT_OSS: dict[str, dict[str, Any]] = {
    "config.json": {
        "architectures": ["GptOssForCausalLM"],
        "model_type": "gpt_oss",
        "torch_dtype": "bfloat16",
        "vocab_size": 201088,
        "max_position_embeddings": 131072,
        "eos_token_id": 200002,
        "pad_token_id": 199999,
    },
    "generation_config.json": {"eos_token_id": [200002, 199999, 200012]},
    "tokenizer_config.json": {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": "<|startoftext|>",
        "eos_token": "<|return|>",
        "pad_token": "<|endoftext|>",
        "clean_up_tokenization_spaces": False,
    },
}

# Just what vLLM's qwen3 and hermes parsers look for, on the same vocabulary.
THINKING_TAGS = ["<think>", "</think>", "<tool_call>", "</tool_call>"]
THINKING = {
    "config.json": GPT_OSS["config.json"]
    | {"architectures": ["Qwen3ForCausalLM"], "model_type": "qwen3"},
    "tokenizer_config.json": GPT_OSS["tokenizer_config.json"],
}


def build_tokenizer(vocabulary: Path) -> Tokenizer:
    """Converts the o200k vocabulary, and checks the result against OpenAI's encoder."""
    reference = load_harmony_encoding(HarmonyEncodingName.HARMONY_GPT_OSS)
    tokenizer = TikTokenConverter(
        vocab_file=str(vocabulary / "o200k_base.tiktoken"),
        pattern=(vocabulary / "pattern.txt").read_text(),
        additional_special_tokens=[],
    ).converted()
    names = [reference.decode([token]) for token in SPECIAL_IDS]
    # The checkpoint names this id, which the encoder leaves reserved.
    names[-1] = "<|endofprompt|>"
    tokenizer.add_special_tokens([AddedToken(name, normalized=False) for name in names])
    if tokenizer.encode(SAMPLE).ids != reference.encode(SAMPLE, allowed_special="all"):
        raise SystemExit("The converted tokenizer disagrees with openai-harmony.")
    return tokenizer


def write(folder: Path, tokenizer: Tokenizer, files: dict[str, dict[str, Any]]) -> None:
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    for name, settings in files.items():
        (folder / name).write_text(json.dumps(settings, indent=2))


def main(folder: Path) -> None:
    tokenizer = build_tokenizer(Path(os.environ["TIKTOKEN_ENCODINGS_BASE"]))
    write(folder / "gpt-oss-20b", tokenizer, GPT_OSS)
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in THINKING_TAGS])
    write(folder / "thinking-stand-in", tokenizer, THINKING)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
