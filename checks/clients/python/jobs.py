"""Runs one job with one Python client, streamed, and prints its answer: jobs.py CLIENT URL KEY MODEL"""

import asyncio
import json
import os
import sys

client_name, url, key, model = sys.argv[1:]
QUESTION = [{"role": "user", "content": "Compare the weather in Oslo and Bergen."}]
NAME = "get_weather"
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
# Longer than the proxy's 5 s between heartbeats, and shorter than the silence that the check makes.
CHUNK_TIMEOUT = 8


def get_weather(city: str) -> str:
    """The weather in a city."""
    return f"Sleet in {city}"


async def openai_chat():
    from openai import OpenAI

    client = OpenAI(base_url=f"{url}/v1", api_key=key)
    tools = [{"type": "function", "function": {"name": NAME, "parameters": SCHEMA}}]
    messages = [*QUESTION]
    while True:
        with client.chat.completions.stream(model=model, messages=messages, tools=tools) as stream:
            message = stream.get_final_completion().choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            result = get_weather(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


async def openai_responses():
    from openai import OpenAI

    client = OpenAI(base_url=f"{url}/v1", api_key=key)
    tools = [{"type": "function", "name": NAME, "parameters": SCHEMA}]
    items = [*QUESTION]
    while True:
        with client.responses.stream(model=model, input=items, tools=tools, store=False) as stream:
            response = stream.get_final_response()
        calls = [item for item in response.output if item.type == "function_call"]
        if not calls:
            return response.output_text
        items += response.output
        for call in calls:
            result = get_weather(**json.loads(call.arguments))
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": result})


async def anthropic_messages():
    from anthropic import Anthropic, beta_tool

    # LiteLLM drops `thread` in silence, so the runner would go on to send a tool's result without its history.
    options = {"thread": False} if os.environ.get("THROUGH_GATEWAY") else {}
    runner = Anthropic(base_url=url, api_key=key).beta.messages.tool_runner(
        model=model,
        max_tokens=4096,
        thinking={"type": "adaptive"},
        tools=[beta_tool(get_weather)],
        messages=QUESTION,
        stream=True,
        **options,
    )
    return runner.until_done().content[-1].text


async def pydantic_ai(api):
    from pydantic_ai import Agent
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    if api == "messages":
        chosen = AnthropicModel(model, provider=AnthropicProvider(base_url=url, api_key=key))
    else:
        kind = OpenAIChatModel if api == "chat" else OpenAIResponsesModel
        chosen = kind(model, provider=OpenAIProvider(base_url=f"{url}/v1", api_key=key))
    async with Agent(chosen, tools=[get_weather]).run_stream(QUESTION[0]["content"]) as result:
        return await result.get_output()


async def langchain(api):
    from langchain.agents import create_agent
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI

    options = {"model": model, "api_key": key, "streaming": True, "stream_chunk_timeout": CHUNK_TIMEOUT}
    if api == "messages":
        chosen = ChatAnthropic(base_url=url, max_tokens=4096, **options)
    else:
        chosen = ChatOpenAI(base_url=f"{url}/v1", use_responses_api=api == "responses", **options)
    state = await create_agent(chosen, tools=[get_weather]).ainvoke({"messages": QUESTION})
    return state["messages"][-1].text


library, api = client_name.split("/")
JOBS = {
    "openai": {"chat": openai_chat, "responses": openai_responses}.get(api),
    "anthropic": anthropic_messages,
    "pydantic-ai": lambda: pydantic_ai(api),
    "langchain": lambda: langchain(api),
}
print(asyncio.run(JOBS[library]()))
