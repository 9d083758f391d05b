"""serve.py, with a front end that reads each of the engine's outputs by itself.

vLLM merges the outputs that it has fallen behind on, and its parsers read some turns
differently when tokens share an output. So on a busy machine two plays of one turn
could differ. This gives what a front end gives when it keeps up. It still groups
tokens for a request that has a `stream_interval`.
"""

import asyncio
from typing import Any

import serve


def keep_outputs_apart() -> None:
    from vllm.v1.engine import async_llm, output_processor

    class Queued(output_processor.RequestOutputCollector):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            self.waiting: asyncio.Queue[Any] = asyncio.Queue()

        def put(self, output: Any) -> None:
            self.waiting.put_nowait(output)

        def get_nowait(self) -> None:
            """Its callers fall back on `get`."""

        async def get(self) -> Any:
            output = await self.waiting.get()
            if isinstance(output, Exception):
                raise output
            return output

    async_llm.RequestOutputCollector = Queued


if __name__ == "__main__":
    keep_outputs_apart()
    serve.main()
