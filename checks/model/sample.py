"""Samples next tokens from real weights with llama.cpp: python sample.py MODEL.gguf THREADS.

Each line of standard input is a batch, as a JSON list of {tokens, sampling, mask}.
Each line of standard output is the list of their next tokens.
"""

import base64
import json
import os
import sys
from typing import Any

import llama_cpp as llama
import numpy as np

Tokens = tuple[int, ...]

# More than a batch holds, so that a finished sequence stays cached for its follow-up.
SEQUENCES = 24
CACHE_TOKENS = 32768
BATCH_TOKENS = 512


def shared_length(a: Tokens, b: Tokens) -> int:
    return len(os.path.commonprefix([a, b]))


class Model:
    """The weights, and a KV cache whose sequences share their common beginnings."""

    def __init__(self, path: str, threads: int) -> None:
        llama.llama_backend_init()
        weights = llama.llama_model_load_from_file(
            os.fsencode(path), llama.llama_model_default_params()
        )
        params = llama.llama_context_default_params()
        params.n_ctx = CACHE_TOKENS
        params.n_seq_max = SEQUENCES
        params.n_batch = params.n_ubatch = BATCH_TOKENS
        params.n_threads = params.n_threads_batch = threads
        params.kv_unified = True
        self.context = llama.llama_init_from_model(weights, params)
        self.cache = llama.llama_get_memory(self.context)
        self.width = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(weights))
        self.batch = llama.llama_batch_init(BATCH_TOKENS, 0, 1)
        # The tokens of each cached sequence, the least recently used first.
        self.cached: dict[int, Tokens] = dict.fromkeys(range(SEQUENCES), ())

    def logits(self, contexts: set[Tokens]) -> dict[Tokens, np.ndarray]:
        """What may follow each context. One pass over the weights serves them all."""
        places: dict[Tokens, int] = {}
        # Those that only go on take their sequences first, so that none is evicted.
        ready = set(self.cached.values())
        for tokens in sorted(contexts, key=lambda each: each[:-1] not in ready):
            places[tokens] = self._prefill(tokens[:-1], set(places.values()))
        last = [(place, len(each) - 1, each[-1]) for each, place in places.items()]
        self._decode(last, wants_logits=True)
        self.cached.update({place: tokens for tokens, place in places.items()})
        return {
            tokens: np.ctypeslib.as_array(
                llama.llama_get_logits_ith(self.context, row), (self.width,)
            )
            for row, tokens in enumerate(places)
        }

    def _prefill(self, tokens: Tokens, taken: set[int]) -> int:
        """Returns a sequence outside `taken` that holds exactly these tokens."""
        free = [place for place in self.cached if place not in taken]
        place = next((each for each in free if self.cached[each] == tokens), None)
        if place is None:
            place = free[0]
            start = self._copy_beginning(tokens, place)
            rest = [(place, at, tokens[at]) for at in range(start, len(tokens))]
            for at in range(0, len(rest), BATCH_TOKENS):
                self._decode(rest[at : at + BATCH_TOKENS], wants_logits=False)
        del self.cached[place]
        self.cached[place] = tokens
        return place

    def _copy_beginning(self, tokens: Tokens, place: int) -> int:
        """Leaves in `place` the longest cached beginning, and returns its length."""
        length, source = max(
            (shared_length(tokens, held), each) for each, held in self.cached.items()
        )
        kept = length if source == place else 0
        llama.llama_memory_seq_rm(self.cache, place, kept, -1)
        if length > kept:
            llama.llama_memory_seq_cp(self.cache, source, place, 0, length)
        return length

    def _decode(self, rows: list[tuple[int, int, int]], wants_logits: bool) -> None:
        batch = self.batch
        batch.n_tokens = len(rows)
        for row, (place, position, token) in enumerate(rows):
            batch.token[row] = token
            batch.pos[row] = position
            batch.n_seq_id[row] = 1
            batch.seq_id[row][0] = place
            batch.logits[row] = wants_logits
        if status := llama.llama_decode(self.context, batch):
            raise RuntimeError(f"llama_decode returned {status}.")


def draw(logits: np.ndarray, request: dict[str, Any]) -> int:
    """Applies the mask, temperature, min_p, top_k and top_p, in vLLM's order."""
    sampling = request["sampling"]
    if request.get("mask"):
        bits = np.frombuffer(base64.b64decode(request["mask"]), np.uint8)
        allowed = np.unpackbits(bits, bitorder="little")[: len(logits)]
        logits = np.where(allowed, logits, -np.inf)
    if sampling["temperature"] == 0:
        return int(logits.argmax())

    weights = np.exp((logits - logits.max()) / sampling["temperature"])
    # Sorting the whole vocabulary is slow, and what is this unlikely is never drawn.
    ids = np.flatnonzero(weights >= max(sampling["min_p"], 1e-12))
    ids = ids[np.argsort(-weights[ids], kind="stable")]
    if sampling["top_k"] > 0:
        ids = ids[: sampling["top_k"]]
    sums = np.cumsum(weights[ids], dtype=np.float64)
    sums = sums[: np.searchsorted(sums, sampling["top_p"] * sums[-1]) + 1]
    # The draw depends on the position, so a turn that is resumed goes on as it would have.
    random = np.random.default_rng([sampling["seed"], len(request["tokens"])]).random()
    return int(ids[np.searchsorted(sums, random * sums[-1])])


def main(path: str, threads: str) -> None:
    model = Model(path, int(threads))
    for line in sys.stdin:
        requests = json.loads(line)
        logits = model.logits({tuple(each["tokens"]) for each in requests})
        tokens = [draw(logits[tuple(each["tokens"])], each) for each in requests]
        print(json.dumps(tokens), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
