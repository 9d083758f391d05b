"""Turns a script into tokens and back, for either kind of tokenizer file."""

import json
import re
from pathlib import Path

from tokenizers import Tokenizer


class HuggingFaceVocabulary:
    def __init__(self, path: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(path))
        # `encode_special_tokens` would not spell an added token such as <think>.
        ordinary = json.loads(path.read_text()) | {"added_tokens": []}
        self.speller = Tokenizer.from_str(json.dumps(ordinary))
        self.control_ids = set(self.tokenizer.get_added_tokens_decoder())

    def encode(self, text: str, spelled: bool) -> list[int]:
        tokenizer = self.speller if spelled else self.tokenizer
        return tokenizer.encode(text, add_special_tokens=False).ids

    def decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=False)


class TekkenVocabulary:
    """Mistral's tokenizer never makes a control token of text, so that is done here."""

    def __init__(self, path: Path) -> None:
        from mistral_common.tokens.tokenizers.tekken import Tekkenizer

        self.tokenizer = Tekkenizer.from_file(path)
        self.control_ids = set(range(self.tokenizer.num_special_tokens))
        self.controls = {self.tokenizer.id_to_piece(i): i for i in self.control_ids}

    def encode(self, text: str, spelled: bool) -> list[int]:
        ids: list[int] = []
        for part in [text] if spelled else re.split(r"(\[/?[A-Z_]+\]|</s>)", text):
            if part in self.controls and not spelled:
                ids.append(self.controls[part])
            else:
                ids += self.tokenizer.encode(part, bos=False, eos=False)
        return ids

    def decode(self, ids: list[int]) -> str:
        from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy

        return self.tokenizer.decode(ids, SpecialTokenPolicy.KEEP)


def vocabulary_in(folder: Path) -> HuggingFaceVocabulary | TekkenVocabulary:
    if (folder / "tekken.json").exists():
        return TekkenVocabulary(folder / "tekken.json")
    return HuggingFaceVocabulary(folder / "tokenizer.json")
