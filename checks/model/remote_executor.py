"""Takes the place of vLLM's GPU workers, and asks the rig for every token.

The rig may have no token yet for some requests. They wait, and the others go on.
"""

import base64
from typing import Any

from vllm import SamplingParams
from vllm.v1.core.sched.scheduler import Scheduler
from weightless_executor import WeightlessExecutor, tell

SAMPLING = ("temperature", "top_p", "top_k", "min_p", "seed")
# A real worker would apply these too. The rig stops if a request sets one.
UNSUPPORTED = (
    "presence_penalty",
    "frequency_penalty",
    "repetition_penalty",
    "logit_bias",
    "allowed_token_ids",
    "bad_words",
    "logprobs",
)
DEFAULTS = SamplingParams()


class WaitingScheduler(Scheduler):
    """vLLM's scheduler, but a request that got no token is scheduled again."""

    def update_from_output(self, scheduler_output: Any, output: Any) -> Any:
        for request_id, tokens in zip(output.req_ids, output.sampled_token_ids):
            if not tokens and request_id in self.requests:
                self.requests[request_id].num_computed_tokens -= 1
        return super().update_from_output(scheduler_output, output)


class RemoteExecutor(WeightlessExecutor):
    """Reports each request and its grammar's mask to the server at SCRIPT_URL."""

    def begin(self, request: Any) -> None:
        params = request.sampling_params
        tell(
            "begin",
            id=request.req_id,
            prompt=list(request.prompt_token_ids),
            sampling={name: getattr(params, name) for name in SAMPLING},
            thinkingBudget=params.thinking_token_budget,
            maxTokens=params.max_tokens,
            minTokens=params.min_tokens,
            stopTokens=list(params.all_stop_token_ids),
            unsupported=[
                name
                for name in UNSUPPORTED
                if getattr(params, name) not in (None, getattr(DEFAULTS, name))
            ],
        )

    def end(self, request_id: str) -> None:
        tell("end", id=request_id)

    def sample(self, masks: dict[str, Any]) -> list[list[int]]:
        packed = [
            {"id": name, "mask": None if mask is None else base64.b64encode(mask).decode()}
            for name, mask in masks.items()
        ]
        return tell("step", requests=packed)["tokens"]
