"""Takes the place of vLLM's GPU workers, and of nothing else.

The scheduler, its stop checks and its grammars are vLLM's own. For each request this
asks the server at SCRIPT_URL what the model writes, then samples that a token a step.
"""

import re
import time
from collections import deque
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.outputs import LogprobsLists
from vocabularies import vocabulary_in
from weightless_executor import WeightlessExecutor, tell

SAMPLING_FIELDS = ("temperature", "top_p", "top_k", "seed", "max_tokens", "min_p")
SPELLED = re.compile("⟦(.*?)⟧")
# Long enough for the tokens so far to leave vLLM in an event of their own.
PAUSE_SECONDS = 0.06
SALTS: dict[str, str | None] = {}


class SaltNotingScheduler(Scheduler):
    """vLLM's scheduler. A request's `cache_salt` gets this far, and not to a worker."""

    def add_request(self, request: Any) -> None:
        SALTS[request.request_id] = request.cache_salt
        super().add_request(request)


@dataclass
class Generation:
    """One request, and what the model has yet to write for it."""

    request: Any
    tokens: deque[int] = field(default_factory=deque)
    begun: bool = False
    blocked: bool = False
    dies: bool = False
    seconds_per_token: float = 0
    pause_after: int | None = None
    sampled: int = 0


class ScriptedExecutor(WeightlessExecutor):
    """Samples scripted tokens, under whatever grammar the scheduler hands down."""

    def _init_executor(self) -> None:
        super()._init_executor()
        self.vocabulary = vocabulary_in(Path(self.model_config.tokenizer))
        self.generations: dict[str, Generation] = {}

    def begin(self, request: Any) -> None:
        self.generations[request.req_id] = Generation(request)

    def end(self, request_id: str) -> None:
        ended = self.generations.pop(request_id)
        tell("end", id=request_id, unwritten=len(ended.tokens), sampled=ended.sampled)

    def sample(self, masks: dict[str, np.ndarray | None]) -> list[list[int]]:
        return [[self._sample(name, mask)] for name, mask in masks.items()]

    def logprobs(self, sampled: list[list[int]]) -> LogprobsLists | None:
        """A generation's Nth token gets -N/64, so that a value tells whose it is."""
        batch = [self.generations[name] for name in self.batch]
        asked = [each.request.sampling_params.logprobs for each in batch]
        if all(count is None for count in asked):
            return None
        top = max(count or 0 for count in asked)
        ids = [[token, *[token, *range(top)][:top]] for [token] in sampled]
        values = [[-g.sampled / 64 - n for n in [0, *range(top)]] for g in batch]
        return LogprobsLists(np.array(ids), np.array(values), np.ones(len(ids), int))

    def _sample(self, request_id: str, mask: np.ndarray | None) -> int:
        allowed = None if mask is None else np.unpackbits(mask, bitorder="little")
        generation = self.generations[request_id]
        if not generation.begun:
            self._read_script(generation, constrained=allowed is not None)
        is_paused = generation.sampled == generation.pause_after
        time.sleep(PAUSE_SECONDS if is_paused else generation.seconds_per_token)
        generation.sampled += 1
        if not generation.tokens and generation.dies:
            raise RuntimeError("The script ends this engine.")
        end_of_text = min(generation.request.sampling_params.all_stop_token_ids)
        token = generation.tokens.popleft() if generation.tokens else end_of_text
        if allowed is None or allowed[token]:
            return token
        if not generation.blocked:
            generation.blocked = True
            tell("blocked", id=request_id, token=self.vocabulary.decode([token]))
        return int(allowed.argmax())

    def _read_script(self, generation: Generation, constrained: bool) -> None:
        request = generation.request
        vocabulary = self.vocabulary
        runs = groupby(request.prompt_token_ids, vocabulary.control_ids.__contains__)
        script = tell(
            "begin",
            id=request.req_id,
            constrained=constrained,
            promptTokens=len(request.prompt_token_ids),
            promptIds=list(request.prompt_token_ids),
            cacheSalt=SALTS.pop(request.req_id),
            runs=[
                {"control": kind, "text": vocabulary.decode([*ids])}
                for kind, ids in runs
            ],
            sampling={k: getattr(request.sampling_params, k) for k in SAMPLING_FIELDS},
        )
        generation.begun = True
        generation.seconds_per_token = script["secondsPerToken"]
        generation.dies = script.get("dies", False)
        generation.pause_after = script.get("pauseAfter")
        for position, part in enumerate(SPELLED.split(script["text"])):
            generation.tokens.extend(vocabulary.encode(part, spelled=position % 2 == 1))
