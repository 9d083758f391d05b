"""The engine behind vLLM's Rust front end, whose own engine needs PyTorch.

    python rust_engine.py HANDSHAKE_PORT CHECKPOINT VERSION CONTEXT

It samples scripted tokens, one a step for each request, and stops at a stop token or
at the limit. It compiles no grammar: the script is told of one, and keeps to it.
"""

import json
import os
import sys
import time
from array import array
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgpack
import zmq
from script_server import GRAMMAR_KINDS, runs_of, tell, tokens_of
from vocabularies import vocabulary_in

# The messages are the structs of vllm/v1/engine/__init__.py, packed as lists.
ADD, ABORT, UTILITY = b"\x00", b"\x01", b"\x03"
STOP, LENGTH = 0, 1
REASONING_ENDED_AT = 17
IDENTITY = bytes(2)


@dataclass
class Generation:
    """One request, and what the model has yet to write for it."""

    tokens: deque[int]
    stop_tokens: set[int]
    limit: int
    sampled: list[int] = field(default_factory=list)


def prompt_ids(packed: list[Any], frames: list[bytes]) -> list[int]:
    """A prompt is a packed array, whose bytes are in place or in a later frame."""
    kind, _, place = packed
    data = frames[place] if isinstance(place, int) else place.data
    return array("q" if kind.endswith(("8", "64")) else "i", data).tolist()


class Engine:
    """Speaks to one front end, over ZeroMQ."""

    def __init__(self, port: str, checkpoint: Path, version: str, context: int) -> None:
        self.vocabulary = vocabulary_in(checkpoint)
        self.end = json.loads((checkpoint / "config.json").read_text())["eos_token_id"]
        self.generations: dict[str, Generation] = {}
        self.sockets = zmq.Context()
        handshake = self._connect(zmq.DEALER, f"tcp://127.0.0.1:{port}")
        role = {"local": False, "headless": True}
        handshake.send(msgpack.packb({"status": "HELLO", **role}))
        addresses = msgpack.unpackb(handshake.recv())["addresses"]
        self.requests = self._connect(zmq.DEALER, addresses["inputs"][0])
        self.outputs = self._connect(zmq.PUSH, addresses["outputs"][0])
        handshake.send(msgpack.packb({"status": "READY", **role}))
        self.requests.send(msgpack.packb(description(version, context)))

    def run(self) -> None:
        while True:
            while self.requests.poll(0 if self.generations else None):
                self._hear(*self.requests.recv_multipart())
            self._step()

    def _connect(self, kind: int, address: str) -> zmq.Socket:
        socket = self.sockets.socket(kind)
        socket.identity = IDENTITY
        socket.connect(address)
        return socket

    def _send(self, outputs: list[Any], utility: Any = None, ended: Any = None) -> None:
        message = [0, outputs, None, time.monotonic(), utility, ended]
        self.outputs.send(msgpack.packb(message))

    def _hear(self, kind: bytes, *frames: bytes) -> None:
        message = msgpack.unpackb(frames[0], strict_map_key=False)
        if kind == ADD:
            self._begin(message, list(frames))
        elif kind == ABORT:
            for name in self.generations.keys() & message:
                self._end(name)
        elif kind == UTILITY:
            _, call, method, *_ = message
            result = ["generate"] if method == "get_supported_tasks" else None
            self._send([], utility=[call, None, [None, result]])

    def _begin(self, request: list[Any], frames: list[bytes]) -> None:
        name, prompt, _, sampling, *_ = request
        asked = sampling.get("structured_outputs")
        grammar = asked and {kind: asked.get(kind) for kind in GRAMMAR_KINDS}
        # With a reasoning parser, vLLM's engine holds a grammar back until it is told.
        holds = request[REASONING_ENDED_AT] or not os.environ["HAS_REASONING_PARSER"]
        limit = sampling.get("max_tokens", 16)
        script = tell(
            "begin",
            id=name,
            constrained=bool(grammar and holds),
            grammar=grammar,
            runs=runs_of(self.vocabulary, prompt_ids(prompt, frames)),
            sampling={"max_tokens": limit},
        )
        tokens = deque(tokens_of(self.vocabulary, script["text"]))
        stop_tokens = {self.end, *sampling.get("stop_token_ids", [])}
        self.generations[name] = Generation(tokens, stop_tokens, limit)

    def _end(self, name: str) -> None:
        ended = self.generations.pop(name)
        written = runs_of(self.vocabulary, ended.sampled)
        tell("end", id=name, unwritten=len(ended.tokens), written=written)

    def _sample(self, name: str, generation: Generation) -> list[Any]:
        token = generation.tokens.popleft() if generation.tokens else self.end
        generation.sampled.append(token)
        finish = stop_reason = None
        if token in generation.stop_tokens:
            finish, stop_reason = STOP, None if token == self.end else token
        elif len(generation.sampled) >= generation.limit:
            finish = LENGTH
        return [name, [token], None, None, finish, stop_reason]

    def _step(self) -> None:
        outputs = [self._sample(*each) for each in self.generations.items()]
        ended = [name for name, *_, finish, _ in outputs if finish is not None]
        self._send(outputs, ended=ended or None)
        for name in ended:
            self._end(name)


def description(version: str, context: int) -> dict[str, Any]:
    """What an engine says of itself when it is ready."""
    parallel = ("data", "tensor", "pipeline", "decode_context")
    return {f"{kind}_parallel_size": 1 for kind in parallel} | {
        "vllm_version": version,
        "instance_id": "scripted",
        "dtype": "bfloat16",
        "world_size": 1,
        "data_parallel_rank": 0,
        "dp_stats_address": None,
        "max_model_len": context,
        "max_num_batched_tokens": context,
        "max_num_seqs": 256,
        "block_size": 16,
        "num_gpu_blocks": context,
        "supports_lora": False,
        "max_loras": 0,
    }


if __name__ == "__main__":
    _, port, checkpoint, version, context = sys.argv
    Engine(port, Path(checkpoint), version, int(context)).run()
