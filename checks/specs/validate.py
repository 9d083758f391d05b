"""Validates samples against the types of OpenAI's and Anthropic's SDKs, in strict mode: validate.py SAMPLES.json

Each sample is [type, JSON text]. Prints a list with one entry for each: null, or what is wrong with it.
"""

import json
import sys

import anthropic.types as anthropic
import openai.types as openai
from openai.types import chat, responses
from pydantic import TypeAdapter, ValidationError

TYPES = {
    "completion": chat.ChatCompletion,
    "chunk": chat.ChatCompletionChunk,
    "response": responses.Response,
    "response event": responses.ResponseStreamEvent,
    "item list": responses.ResponseItemList,
    "input tokens": responses.InputTokenCountResponse,
    "openai model": openai.Model,
    "openai error": openai.ErrorObject,
    "message": anthropic.Message,
    "message event": anthropic.RawMessageStreamEvent,
    "token count": anthropic.MessageTokensCount,
    "anthropic model": anthropic.ModelInfo,
    "anthropic error": anthropic.ErrorResponse,
}
ADAPTERS = {name: TypeAdapter(kind) for name, kind in TYPES.items()}


def problem_with(name, text):
    try:
        ADAPTERS[name].validate_json(text, strict=True)
    except ValidationError as error:
        # A union fails in every branch. The deepest failures are in the branch that was meant.
        deepest = sorted(error.errors(), key=lambda each: -len(each["loc"]))[:3]
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg'][:120]}" for each in deepest)
    return None


with open(sys.argv[1], encoding="utf-8") as samples:
    print(json.dumps([problem_with(name, text) for name, text in json.load(samples)]))
