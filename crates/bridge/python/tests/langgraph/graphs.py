"""Graphs that are built by hand, and gates that are written with `interrupt()`."""

from collections.abc import Callable
from typing import Any, Literal

from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from langchain.messages import ToolMessage
from langchain.tools import ToolRuntime, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command, interrupt
from shop import MODEL, issue_refund, look_up_order, pay

TOOLS = {each.name: each for each in (look_up_order, issue_refund)}


def last_calls(state: MessagesState) -> Any:
    return getattr(state["messages"][-1], "tool_calls", [])


def loop_around(tools_node: Any) -> Any:
    model = init_chat_model(MODEL).bind_tools(list(TOOLS.values()))
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", tools_node)
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder


def swallows_errors() -> Any:
    return loop_around(ToolNode(list(TOOLS.values()), handle_tool_errors=True)).compile()


def stops_before_tools() -> Any:
    builder = loop_around(ToolNode(list(TOOLS.values())))
    return builder.compile(checkpointer=InMemorySaver(), interrupt_before=["tools"])


def prebuilt() -> Any:
    return create_react_agent(MODEL, list(TOOLS.values()))


def invoking_each(run: Callable[[Any], Any]) -> Any:
    def tools_node(state: MessagesState) -> Any:
        return {"messages": [ToolMessage(str(run(call)), tool_call_id=call["id"]) for call in last_calls(state)]}

    return loop_around(tools_node)


def own_node() -> Any:
    return invoking_each(lambda call: TOOLS[call["name"]].invoke(call["args"]))


def own_node_past_invoke() -> Any:
    return invoking_each(lambda call: vars(TOOLS[call["name"]])["func"](**call["args"]))


def gate_in_node() -> Any:
    def run(call: Any) -> Any:
        if call["name"] == "issue_refund":
            is_approved = interrupt({"question": "Pay this?", "call": call})
            if not is_approved:
                return "A person refused this."
        return TOOLS[call["name"]].invoke(call["args"])

    return invoking_each(run)


def gate_in_tool() -> Any:
    @tool
    def issue_refund(number: str, amount_pence: int) -> str:
        """Refund an order."""
        response = interrupt({"number": number, "amount_pence": amount_pence})
        if response.get("action") == "approve":
            return pay(number, response.get("amount_pence", amount_pence))
        return "A person refused this."

    return create_agent(MODEL, [issue_refund], checkpointer=InMemorySaver())


def refunding_if(is_allowed: Callable[[], bool]) -> Any:
    @tool
    def issue_refund(number: str, amount_pence: int) -> str:
        """Refund an order."""
        return pay(number, amount_pence) if is_allowed() else "A person refused this."

    return create_agent(MODEL, [issue_refund], checkpointer=InMemorySaver())


def means_yes(reply: Any) -> bool:
    return bool(reply != "no")


def gate_with_schema() -> Any:
    schema: Any = Literal["yes", "no"]
    return refunding_if(lambda: means_yes(interrupt("Pay this?", response_schema=schema)))


def gate_of_unknown_form() -> Any:
    return refunding_if(lambda: means_yes(interrupt("Pay this?")))


def handing_over() -> Any:
    @tool
    def transfer_to_billing(runtime: ToolRuntime) -> Command[Any]:
        """Hand the customer to the billing desk."""
        handed = ToolMessage("Transferred.", tool_call_id=runtime.tool_call_id)
        return Command(goto="billing", update={"messages": [*runtime.state["messages"], handed]}, graph=Command.PARENT)

    builder = StateGraph(MessagesState)
    builder.add_node("front", create_agent(MODEL, [transfer_to_billing]), destinations=("billing", END))
    builder.add_node("billing", create_agent(MODEL, [look_up_order, issue_refund]))
    builder.add_edge(START, "front")
    return builder.compile()


def counting() -> Any:
    """It answers with the number of messages that it was given."""
    builder = StateGraph(MessagesState)
    builder.add_node("count", lambda state: {"messages": [("assistant", str(len(state["messages"])))]})
    builder.add_edge(START, "count")
    return builder.compile()


class WithVerdict(MessagesState):
    structured_response: dict[str, bool]


def structured_at_first() -> Any:
    def answer(state: WithVerdict) -> Any:
        if len(state["messages"]) == 1:
            return {"structured_response": {"refundable": True}}
        return {"messages": [("assistant", "I cannot say.")]}

    builder = StateGraph(WithVerdict)
    builder.add_node(answer)
    builder.add_edge(START, "answer")
    return builder


def gate_around_tool() -> Any:
    """The gate is a tool of the same name, which invokes the real one."""

    @tool("issue_refund", description=issue_refund.description, args_schema=issue_refund.args_schema)
    def gated(**arguments: Any) -> Any:
        if interrupt(arguments) == "yes":
            return issue_refund.invoke(arguments)
        return "A person refused this."

    return create_agent(MODEL, [gated], checkpointer=InMemorySaver())


def counting_after_a_reply() -> Any:
    """It asks the model, which gives the sweep a place to kill it, and then counts."""
    builder = StateGraph(MessagesState)
    builder.add_sequence([("ask", create_agent(MODEL, [])), ("count", counting())])
    builder.add_edge(START, "ask")
    return builder.compile()
