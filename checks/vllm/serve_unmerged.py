"""serve.py, with a front end that reads a request's first outputs one at a time.

vLLM merges the outputs that it has fallen behind on, and its parsers read some turns
differently when tokens share an output. So on a busy machine two plays of one turn
could differ. This gives what a front end gives when it keeps up. It still groups
tokens for a request that has a `stream_interval`.
"""

from collections import deque
from typing import Any

import serve

# Some parsers read a whole call again for each output, which takes minutes for a long
# file. The differential check's turns have their odd text well before this many.
OUTPUTS_KEPT_APART = 400
NOT_TEXT = (type(None), Exception)


def keep_outputs_apart() -> None:
    from vllm.v1.engine import async_llm, output_processor

    class Queued(output_processor.RequestOutputCollector):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            self.early: deque[Any] = deque()
            self.count = 0

        def put(self, output: Any) -> None:
            self.count += 1
            if self.count <= OUTPUTS_KEPT_APART and not isinstance(self.output, NOT_TEXT):
                self.early.append(super().get_nowait())
            super().put(output)

        def get_nowait(self) -> Any:
            return self.early.popleft() if self.early else super().get_nowait()

        async def get(self) -> Any:
            while self.output is None:
                await self.ready.wait()
            return self.get_nowait()

    async_llm.RequestOutputCollector = Queued


if __name__ == "__main__":
    keep_outputs_apart()
    serve.main()
