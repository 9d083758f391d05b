"""Takes the place of vLLM's GPU workers, and of nothing else.

The scheduler, its stop checks and its grammars are vLLM's own. For each request this
asks the server at SCRIPT_URL what the model writes, then samples that a token a step.
"""

import json
import os
import re
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, fields
from itertools import groupby
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np
from tokenizers import Tokenizer
from vllm.v1.executor.abstract import Executor
from vllm.v1.outputs import ModelRunnerOutput

SAMPLING_FIELDS = ("temperature", "top_p", "top_k", "seed", "max_tokens")
SPELLED = re.compile("⟦(.*?)⟧")

# A worker with no weights and no KV cache answers these; every other call gets None.
WORKER_REPLIES: dict[str, Any] = {
    "get_supported_tasks": ("generate",),
    "get_kv_cache_spec": {},
    "get_kv_cache_layer_configs": {},
    "get_supported_kv_cache_layouts": ["LBHNC"],
}


def tell(event: str, **facts: object) -> dict[str, Any]:
    """Reports to the script's server, and returns its answer."""
    url = f"{os.environ['SCRIPT_URL']}/{event}"
    with build_opener(ProxyHandler({})).open(url, json.dumps(facts).encode()) as reply:
        return json.load(reply)


def allowed_tokens(bitmask_row: np.ndarray) -> np.ndarray | None:
    """Whether the grammar allows each token id, or None while it is held back."""
    allowed = np.unpackbits(bitmask_row.view(np.uint8), bitorder="little")
    return None if allowed.all() else allowed


@dataclass
class Generation:
    """One request, and what the model has yet to write for it."""

    request: Any
    tokens: deque[int] = field(default_factory=deque)
    begun: bool = False
    blocked: bool = False
    dies: bool = False
    seconds_per_token: float = 0


class ScriptedExecutor(Executor):
    """Samples scripted tokens, under whatever grammar the scheduler hands down."""

    def _init_executor(self) -> None:
        path = os.path.join(self.model_config.tokenizer, "tokenizer.json")
        self.tokenizer = Tokenizer.from_file(path)
        self.speller = Tokenizer.from_file(path)
        self.speller.encode_special_tokens = True
        self.control_ids = set(self.tokenizer.get_added_tokens_decoder())
        self.generations: dict[str, Generation] = {}
        self.batch: list[str] = []

    def check_health(self) -> None:
        pass

    def compile_or_warm_up_model(self) -> list[Any]:
        return []

    def collective_rpc(self, method: str | Callable, *_: Any, **__: Any) -> list[Any]:
        return [WORKER_REPLIES.get(method)]

    def execute_model(self, scheduler_output: Any, non_block: bool = False) -> Any:
        for request_id in scheduler_output.finished_req_ids & self.generations.keys():
            unwritten = len(self.generations.pop(request_id).tokens)
            tell("end", id=request_id, unwritten=unwritten)
        for request in scheduler_output.scheduled_new_reqs:
            self.generations[request.req_id] = Generation(request)
        self.batch = list(scheduler_output.num_scheduled_tokens)
        # Old releases hand the grammar down here, and new ones in a second call.
        if hasattr(scheduler_output, "grammar_bitmask"):
            return self.sample_tokens(scheduler_output, non_block)
        return self._reply(None, non_block)

    def sample_tokens(self, grammar_output: Any, non_block: bool = False) -> Any:
        masks = self._masks(grammar_output)
        output: dict[str, Any] = {
            "req_ids": self.batch,
            "req_id_to_index": {name: at for at, name in enumerate(self.batch)},
            "sampled_token_ids": [
                [self._sample(name, masks.get(name))] for name in self.batch
            ],
            "logprobs": None,
            "prompt_logprobs_dict": {},
            "pooler_output": [],
        }
        known = output.keys() & {each.name for each in fields(ModelRunnerOutput)}
        return self._reply(
            ModelRunnerOutput(**{k: output[k] for k in known}), non_block
        )

    @staticmethod
    def _reply(value: Any, non_block: bool) -> Any:
        if not non_block:
            return value
        future: Future[Any] = Future()
        future.set_result(value)
        return future

    @staticmethod
    def _masks(grammar_output: Any) -> dict[str, np.ndarray | None]:
        if grammar_output is None or grammar_output.grammar_bitmask is None:
            return {}
        names = grammar_output.structured_output_request_ids
        if isinstance(names, dict):
            names = sorted(names, key=names.get)
        return dict(zip(names, map(allowed_tokens, grammar_output.grammar_bitmask)))

    def _sample(self, request_id: str, allowed: np.ndarray | None) -> int:
        generation = self.generations[request_id]
        if not generation.begun:
            self._begin(generation, constrained=allowed is not None)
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

    def _begin(self, generation: Generation, constrained: bool) -> None:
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
