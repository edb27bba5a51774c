"""A ReAct agent on LangGraph: the LLM calls tools, sees their results, and goes on until it answers in words."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langchain_openai import ChatOpenAI
from langgraph.errors import GraphRecursionError
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from orchestai.core.examples import Example
from orchestai.core.result import jsonable
from orchestai.core.step import reference
from orchestai.research.head_to_head import BaseAdapter, Report

MAX_TURNS = 12  # of the LLM, in one request
PROMPT = """\
Carry out the user's last request by calling tools, and do only what it asks. Look a record up to get its id. Never \
invent a value: if a required one is not given, call ask_user. When all is done, say so in a few words.
The earlier requests are examples. Their records and ids do not exist."""


def in_json(function: Callable[..., object]) -> Callable[..., object]:
    """LangChain would show the LLM a pydantic result's `str`."""
    return wraps(function)(lambda **arguments: jsonable(function(**arguments)))


class ReAct(BaseAdapter):
    package = "langgraph"

    def start(self) -> None:
        # LangSmith would upload every step, if the user's shell had it turned on.
        for maker in ("LANGSMITH", "LANGCHAIN"):
            os.environ[f"{maker}_TRACING"] = os.environ[f"{maker}_TRACING_V2"] = "false"

        def ask_user(question: str) -> str:
            """Ask the user for a detail that the request leaves out."""
            return self.handle_hitl(question)

        tools = [
            StructuredTool.from_function(in_json(tool.function), name=name, description=tool.description)
            for name, tool in self.setup.tools.items()
        ]
        tools.append(StructuredTool.from_function(ask_user))
        model, api_base = self.setup.llm()
        llm = ChatOpenAI(model=model, base_url=api_base, api_key="none", max_retries=0, use_responses_api=False)
        llm = llm.bind_tools(tools)

        def think(state: MessagesState) -> MessagesState:
            self.replies.append(llm.invoke(state["messages"]))
            return {"messages": self.replies[-1:]}

        graph = StateGraph(MessagesState)
        graph.add_node("think", think)
        graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))  # the LLM sees an error, and may mend it
        graph.add_edge(START, "think")
        graph.add_conditional_edges("think", tools_condition)
        graph.add_edge("tools", "think")
        self.graph = graph.compile()
        self.setup.nearest("Import scikit-learn before the clock starts")

    def execute_step(self, request: str) -> Report:
        self.replies: list[AIMessage] = []
        nearest_last = enumerate(reversed(self.setup.nearest(request)))
        examples = [turn for number, example in nearest_last for turn in self.acted_out(example, number)]
        messages, limit = [SystemMessage(PROMPT), *examples, HumanMessage(request)], {"recursion_limit": 2 * MAX_TURNS}
        with suppress(GraphRecursionError):
            messages = self.graph.invoke({"messages": messages}, limit)["messages"]
            if len(self.replies) == 1 and "?" in messages[-1].text:  # it asked in words, and not with the tool
                self.graph.invoke({"messages": [*messages, HumanMessage(self.handle_hitl(messages[-1].text))]}, limit)
        usage = [reply.usage_metadata for reply in self.replies if reply.usage_metadata]
        tokens = [sum(each[side] for each in usage) for side in ("input_tokens", "output_tokens")]
        return Report(self.replies[-1].text or f"stopped after {MAX_TURNS} turns", *tokens)

    def acted_out(self, example: Example, number: int) -> list[BaseMessage]:
        """An example as a conversation. Each result holds the fields that later steps use, with made-up ids."""
        used = [ref for step in example.steps for _, ref in step.references()]
        ids = {ref: 900 + 10 * number + place for place, ref in enumerate(used)}
        turns: list[BaseMessage] = [HumanMessage(example.request)]
        for step in example.steps:
            args = {name: ids.get(reference(value), value) for name, value in step.args.items()}
            call = {"name": step.tool, "args": args, "id": f"example_{number}_{step.id}"}
            parameters = self.setup.tools[step.tool].parameters.values()
            if absent := [each.name for each in parameters if each.required and each.name not in args]:
                call |= {"name": "ask_user", "args": {"question": f"What is the {' and '.join(absent)}?"}}
                result, end = ToolMessage("I don't know.", tool_call_id=call["id"]), AIMessage("Then I cannot do it.")
                return [*turns, AIMessage("", tool_calls=[call]), result, end]
            result = {ref.field or "result": value for ref, value in ids.items() if ref.name == step.id} | args
            turns += [AIMessage("", tool_calls=[call]), ToolMessage(json.dumps(result), tool_call_id=call["id"])]
        return [*turns, AIMessage("Done." if example.steps else "The tools cannot do that.")]
