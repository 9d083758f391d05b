"""The part of a stand-in for vLLM's GPU workers that speaks to vLLM's scheduler."""

from abc import abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import fields
from typing import Any

import numpy as np
from script_server import tell
from vllm.v1.executor.abstract import Executor
from vllm.v1.outputs import ModelRunnerOutput

__all__ = ["WeightlessExecutor", "tell"]

# A worker with no weights and no KV cache answers these; every other call gets None.
WORKER_REPLIES: dict[str, Any] = {
    "get_supported_tasks": ("generate",),
    "get_kv_cache_spec": {},
    "get_kv_cache_layer_configs": {},
    "get_supported_kv_cache_layouts": ["LBHNC"],
}


class WeightlessExecutor(Executor):
    """Loads no model. A subclass says which tokens are sampled."""

    @abstractmethod
    def begin(self, request: Any) -> None:
        """A request is scheduled for the first time."""

    @abstractmethod
    def end(self, request_id: str) -> None:
        """A request has finished, or was aborted."""

    @abstractmethod
    def sample(self, masks: dict[str, np.ndarray | None]) -> list[list[int]]:
        """The new tokens of each request. Its mask has a bit for each allowed token."""

    def logprobs(self, sampled: list[list[int]]) -> Any:
        """The log probabilities of one step's tokens, if a subclass has any."""
        return None

    def _init_executor(self) -> None:
        self.running: set[str] = set()
        self.batch: list[str] = []

    def check_health(self) -> None:
        pass

    def compile_or_warm_up_model(self) -> list[Any]:
        return []

    def collective_rpc(self, method: str | Callable, *_: Any, **__: Any) -> list[Any]:
        return [WORKER_REPLIES.get(method)]

    def execute_model(self, scheduler_output: Any, non_block: bool = False) -> Any:
        for request_id in scheduler_output.finished_req_ids & self.running:
            self.running.remove(request_id)
            self.end(request_id)
        for request in scheduler_output.scheduled_new_reqs:
            self.running.add(request.req_id)
            self.begin(request)
        self.batch = list(scheduler_output.num_scheduled_tokens)
        # Old releases hand the grammar down here, and new ones in a second call.
        if hasattr(scheduler_output, "grammar_bitmask"):
            return self.sample_tokens(scheduler_output, non_block)
        return self._reply(None, non_block)

    def sample_tokens(self, grammar_output: Any, non_block: bool = False) -> Any:
        masks = self._masks(grammar_output)
        sampled = self.sample({k: masks.get(k) for k in self.batch})
        output: dict[str, Any] = {
            "req_ids": self.batch,
            "req_id_to_index": {name: at for at, name in enumerate(self.batch)},
            "sampled_token_ids": sampled,
            "logprobs": self.logprobs(sampled),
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
    def _masks(grammar_output: Any) -> dict[str, np.ndarray]:
        if grammar_output is None or grammar_output.grammar_bitmask is None:
            return {}
        names = grammar_output.structured_output_request_ids
        if isinstance(names, dict):
            names = sorted(names, key=names.get)
        # A grammar that is held back until the reasoning ends has every bit set.
        rows = zip(names, grammar_output.grammar_bitmask)
        return {name: row.view(np.uint8) for name, row in rows if (row != -1).any()}
