"""Takes the place of vLLM's GPU workers, and of nothing else.

The scheduler, its stop checks and its grammars are vLLM's own. For each request this
asks the server at SCRIPT_URL what the model writes, then samples that a token a step.
"""

import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from script_server import GRAMMAR_KINDS, runs_of, tell, tokens_of
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.outputs import LogprobsLists
from vocabularies import vocabulary_in
from weightless_executor import WeightlessExecutor

SAMPLING_FIELDS = ("temperature", "top_p", "top_k", "seed", "max_tokens", "min_p")
# Long enough for the tokens so far to leave vLLM in an event of their own.
PAUSE_SECONDS = 0.06
SALTS: dict[str, str | None] = {}


def grammar_of(sampling: Any) -> dict[str, Any] | None:
    """A request's grammar, whether or not it holds yet. Old releases give none."""
    asked = getattr(sampling, "structured_outputs", None)
    return asked and {kind: getattr(asked, kind) for kind in GRAMMAR_KINDS}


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
    skips_forbidden_space: bool = False
    seconds_per_token: float = 0
    pause_after: int | None = None
    sampled: list[int] = field(default_factory=list)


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
        written = runs_of(self.vocabulary, ended.sampled)
        tell("end", id=request_id, unwritten=len(ended.tokens), written=written)

    def sample(self, masks: dict[str, np.ndarray | None]) -> list[list[int]]:
        tokens = {name: self._sample(name, mask) for name, mask in masks.items()}
        for name, token in tokens.items():
            self.generations[name].sampled.append(token)
        return [[token] for token in tokens.values()]

    def logprobs(self, sampled: list[list[int]]) -> LogprobsLists | None:
        """A generation's Nth token gets -N/64, so that a value tells whose it is."""
        batch = [self.generations[name] for name in self.batch]
        asked = [each.request.sampling_params.logprobs for each in batch]
        if all(count is None for count in asked):
            return None
        top = max(count or 0 for count in asked)
        ids = [[token, *[token, *range(top)][:top]] for [token] in sampled]
        values = [[-len(g.sampled) / 64 - n for n in [0, *range(top)]] for g in batch]
        return LogprobsLists(np.array(ids), np.array(values), np.ones(len(ids), int))

    def _sample(self, request_id: str, mask: np.ndarray | None) -> int:
        allowed = None if mask is None else np.unpackbits(mask, bitorder="little")
        generation = self.generations[request_id]
        if not generation.begun:
            # A grammar that waits for the thought to end may still forbid a few tokens.
            is_narrow = allowed is not None and allowed.mean() < 0.5
            self._read_script(generation, constrained=bool(is_narrow))
        is_paused = len(generation.sampled) == generation.pause_after
        if seconds := PAUSE_SECONDS if is_paused else generation.seconds_per_token:
            time.sleep(seconds)
        if not generation.tokens and generation.dies:
            raise RuntimeError("The script ends this engine.")
        if allowed is not None and generation.skips_forbidden_space:
            self._skip_forbidden_space(generation.tokens, allowed)
        end_of_text = min(generation.request.sampling_params.all_stop_token_ids)
        token = generation.tokens.popleft() if generation.tokens else end_of_text
        if allowed is None or allowed[token]:
            return token
        if not generation.blocked:
            generation.blocked = True
            tell("blocked", id=request_id, token=self.vocabulary.decode([token]))
        return int(allowed.argmax())

    def _skip_forbidden_space(self, tokens: deque[int], allowed: np.ndarray) -> None:
        while tokens and not allowed[tokens[0]]:
            if not self.vocabulary.decode([tokens[0]]).isspace():
                return
            tokens.popleft()

    def _read_script(self, generation: Generation, constrained: bool) -> None:
        request = generation.request
        sampling = request.sampling_params
        script = tell(
            "begin",
            id=request.req_id,
            constrained=constrained,
            grammar=grammar_of(sampling),
            cacheSalt=SALTS.pop(request.req_id),
            cachedTokens=request.num_computed_tokens,
            runs=runs_of(self.vocabulary, list(request.prompt_token_ids)),
            sampling={k: getattr(sampling, k) for k in SAMPLING_FIELDS},
        )
        generation.begun = True
        generation.seconds_per_token = script.get("secondsPerToken", 0)
        generation.dies = script.get("dies", False)
        generation.skips_forbidden_space = script.get("skipsForbiddenSpace", False)
        generation.pause_after = script.get("pauseAfter")
        generation.tokens.extend(tokens_of(self.vocabulary, script["text"]))
