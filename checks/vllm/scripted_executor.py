"""Takes the place of vLLM's GPU workers, and of nothing else.

The scheduler, its stop checks and its grammars are vLLM's own. For each request this
asks the server at SCRIPT_URL what the model writes, then samples that a token a step.
"""

import os
import re
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from weightless_executor import WeightlessExecutor, tell

SAMPLING_FIELDS = ("temperature", "top_p", "top_k", "seed", "max_tokens")
SPELLED = re.compile("⟦(.*?)⟧")


@dataclass
class Generation:
    """One request, and what the model has yet to write for it."""

    request: Any
    tokens: deque[int] = field(default_factory=deque)
    begun: bool = False
    blocked: bool = False
    dies: bool = False
    seconds_per_token: float = 0


class ScriptedExecutor(WeightlessExecutor):
    """Samples scripted tokens, under whatever grammar the scheduler hands down."""

    def _init_executor(self) -> None:
        super()._init_executor()
        path = os.path.join(self.model_config.tokenizer, "tokenizer.json")
        self.tokenizer = Tokenizer.from_file(path)
        self.speller = Tokenizer.from_file(path)
        self.speller.encode_special_tokens = True
        self.control_ids = set(self.tokenizer.get_added_tokens_decoder())
        self.generations: dict[str, Generation] = {}

    def begin(self, request: Any) -> None:
        self.generations[request.req_id] = Generation(request)

    def end(self, request_id: str) -> None:
        unwritten = len(self.generations.pop(request_id).tokens)
        tell("end", id=request_id, unwritten=unwritten)

    def sample(self, masks: dict[str, np.ndarray | None]) -> list[list[int]]:
        return [[self._sample(name, mask)] for name, mask in masks.items()]

    def _sample(self, request_id: str, mask: np.ndarray | None) -> int:
        allowed = None if mask is None else np.unpackbits(mask, bitorder="little")
        generation = self.generations[request_id]
        if not generation.begun:
            self._read_script(generation, constrained=allowed is not None)
        time.sleep(generation.seconds_per_token)
        if not generation.tokens and generation.dies:
            raise RuntimeError("The script ends this engine.")
        end_of_text = min(generation.request.sampling_params.all_stop_token_ids)
        token = generation.tokens.popleft() if generation.tokens else end_of_text
        if allowed is None or allowed[token]:
            return token
        if not generation.blocked:
            generation.blocked = True
            tell("blocked", id=request_id, token=self._decode([token]))
        return int(allowed.argmax())

    def _read_script(self, generation: Generation, constrained: bool) -> None:
        request = generation.request
        runs = groupby(request.prompt_token_ids, self.control_ids.__contains__)
        script = tell(
            "begin",
            id=request.req_id,
            constrained=constrained,
            promptTokens=len(request.prompt_token_ids),
            runs=[
                {"control": kind, "text": self._decode([*ids])} for kind, ids in runs
            ],
            sampling={k: getattr(request.sampling_params, k) for k in SAMPLING_FIELDS},
        )
        generation.begun = True
        generation.seconds_per_token = script["secondsPerToken"]
        generation.dies = script.get("dies", False)
        for position, part in enumerate(SPELLED.split(script["text"])):
            tokenizer = self.speller if position % 2 else self.tokenizer
            generation.tokens.extend(
                tokenizer.encode(part, add_special_tokens=False).ids
            )

    def _decode(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=False)
