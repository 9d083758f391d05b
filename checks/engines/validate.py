"""Reads [{path, body}] as JSON, and prints what SGLang's own request classes make of each."""

import importlib.util
import json
import sys

# The package's __init__ imports the whole server, and PyTorch with it. Its submodules are found without running it.
sys.modules["sglang"] = importlib.util.module_from_spec(importlib.util.find_spec("sglang"))

from sglang.srt.entrypoints.openai import protocol  # noqa: E402

CLASSES = {
    "/v1/completions": protocol.CompletionRequest,
    "/v1/chat/completions": protocol.ChatCompletionRequest,
    "/tokenize": protocol.TokenizeRequest,
    "/detokenize": protocol.DetokenizeRequest,
}


def validate(path, body):
    request_class = CLASSES[path]
    known = set(request_class.model_fields)
    is_rendering = path == "/tokenize" and "messages" in body
    # A rendering passes the fields that it does not declare on to a chat request.
    if is_rendering:
        known |= set(protocol.ChatCompletionRequest.model_fields)
    ignored = sorted(set(body) - known)
    try:
        request = request_class.model_validate(body)
        if is_rendering:
            request.to_chat_completion_request()
    except ValueError as error:
        return {"refusal": str(error), "ignored": ignored}
    return {"ignored": ignored}


json.dump(
    {
        "card": protocol.ModelCard(id="model", max_model_len=4096).model_dump(),
        "results": [validate(**request) for request in json.load(sys.stdin)],
    },
    sys.stdout,
)
