"""Writes a checkpoint with no weights for each family of families.mjs.

Its tokenizer is a stand-in: a public vocabulary, with the family's markers added.
"""

import json
import os
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from mistral_common.tokens.tokenizers.base import SpecialTokens
from tokenizers import AddedToken, Tokenizer
from transformers.convert_slow_tokenizer import TikTokenConverter
from write_checkpoints import THINKING, write

# A small vocabulary loads faster, and has more characters that take several tokens.
RANKS = 32768


def config(size: int, end: int) -> dict[str, Any]:
    ids = {"vocab_size": size, "eos_token_id": end, "pad_token_id": end}
    return THINKING["config.json"] | ids


def first_ranks_of_o200k() -> Tokenizer:
    folder = Path(os.environ["TIKTOKEN_ENCODINGS_BASE"])
    ranks = (folder / "o200k_base.tiktoken").read_text().splitlines()[:RANKS]
    with NamedTemporaryFile("w") as file:
        file.write("\n".join(ranks))
        file.flush()
        pattern = (folder / "pattern.txt").read_text()
        return TikTokenConverter(vocab_file=file.name, pattern=pattern).converted()


def write_hugging_face(folder: Path, markers: dict[str, Any]) -> None:
    tokenizer = first_ranks_of_o200k()
    stops = [markers["end"], *markers.get("otherEnds", [])]
    special = [*stops, *markers["special"]]
    tokenizer.add_special_tokens([AddedToken(t, normalized=False) for t in special])
    tokenizer.add_tokens([AddedToken(t, normalized=False) for t in markers["plain"]])
    end = tokenizer.token_to_id(markers["end"])
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "eos_token": markers["end"],
        "bos_token": markers.get("start"),
        "clean_up_tokenization_spaces": False,
    }
    model = config(tokenizer.get_vocab_size(), end)
    contents = {"config.json": model, "tokenizer_config.json": settings}
    if len(stops) > 1:
        ids = [tokenizer.token_to_id(stop) for stop in stops]
        contents["generation_config.json"] = {"eos_token_id": ids}
    write(folder, tokenizer, contents)


def write_tekken(folder: Path, version: str, control_tokens: int) -> None:
    """Mistral's own vocabulary of 2024, with the control tokens of a later version."""
    tekken = json.loads(files("mistral_common").joinpath("data/tekken_240911.json").read_text())
    control = [
        {"rank": rank, "token_str": token.value, "is_control": True}
        for rank, token in enumerate(SpecialTokens)
    ]
    sizes = {"default_vocab_size": RANKS, "default_num_special_tokens": control_tokens}
    settings = tekken["config"] | sizes | {"version": version}
    cut = {"config": settings, "vocab": tekken["vocab"][:RANKS], "special_tokens": control}
    folder.mkdir(exist_ok=True)
    (folder / "tekken.json").write_text(json.dumps(cut))
    end = list(SpecialTokens).index(SpecialTokens.eos)
    (folder / "config.json").write_text(json.dumps(config(RANKS, end)))


def main(folder: Path, families: dict[str, dict[str, Any]]) -> None:
    for name, markers in families.items():
        if "tekken" in markers:
            write_tekken(folder / name, markers["tekken"], markers["controlTokens"])
        else:
            write_hugging_face(folder / name, markers)


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
