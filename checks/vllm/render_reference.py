"""Reads Chat requests as a JSON array, and prints what openai-harmony renders for each."""

import json
import sys
from typing import Any

from openai_harmony import (
    Conversation,
    DeveloperContent,
    HarmonyEncoding,
    HarmonyEncodingName,
    Message,
    Role,
    SystemContent,
    ToolDescription,
    load_harmony_encoding,
)


def render(encoding: HarmonyEncoding, request: dict[str, Any]) -> str:
    """The prompt for a request that has tools and one user message."""
    functions = [tool["function"] for tool in request["tools"]]
    tools = [
        ToolDescription.new(f["name"], f.get("description", ""), f.get("parameters"))
        for f in functions
    ]
    contents = {
        Role.SYSTEM: SystemContent.new().with_conversation_start_date("{date}"),
        Role.DEVELOPER: DeveloperContent.new().with_function_tools(tools),
        Role.USER: request["messages"][0]["content"],
    }
    conversation = Conversation.from_messages(
        [Message.from_role_and_content(*pair) for pair in contents.items()]
    )
    tokens = encoding.render_conversation_for_completion(conversation, Role.ASSISTANT)
    return encoding.decode(tokens)


def main() -> None:
    encoding = load_harmony_encoding(HarmonyEncodingName.HARMONY_GPT_OSS)
    print(json.dumps([render(encoding, request) for request in json.load(sys.stdin)]))


if __name__ == "__main__":
    main()
