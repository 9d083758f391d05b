"""The engine's end of scripted-model.mjs, which says what the model writes."""

import json
import os
import re
from itertools import groupby
from typing import Any
from urllib.request import ProxyHandler, build_opener

OPENER = build_opener(ProxyHandler({}))
GRAMMAR_KINDS = ("json", "json_object", "structural_tag", "grammar")
SPELLED = re.compile("⟦(.*?)⟧", re.DOTALL)


def tell(event: str, **facts: object) -> dict[str, Any]:
    """Reports to the server at SCRIPT_URL, and returns its answer."""
    url = f"{os.environ['SCRIPT_URL']}/{event}"
    with OPENER.open(url, json.dumps(facts).encode()) as reply:
        return json.load(reply)


def runs_of(vocabulary: Any, ids: list[int]) -> list[dict[str, Any]]:
    """Tokens as runs of control tokens and of ordinary ones.

    A run of ordinary tokens lists the control tokens that its text `spells`.
    """
    is_control = vocabulary.control_ids.__contains__
    runs = []
    for control, group in groupby(ids, is_control):
        run = list(group)
        text = vocabulary.decode(run)
        read_again = [] if control else vocabulary.encode(text, spelled=False)
        spells = list(filter(is_control, read_again))
        runs.append({"control": control, "text": text, "ids": run, "spells": spells})
    return runs


def tokens_of(vocabulary: Any, text: str) -> list[int]:
    """A script's tokens. What stands in ⟦…⟧ is spelled in ordinary ones."""
    return [
        token
        for position, part in enumerate(SPELLED.split(text))
        for token in vocabulary.encode(part, spelled=position % 2 == 1)
    ]
