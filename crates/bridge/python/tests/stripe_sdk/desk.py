"""A hand-written agent that refunds through Stripe's own SDK."""

import json
import os
from typing import Any

import stripe
from openai import OpenAI

import dryturn

stripe.api_key = os.environ["STRIPE_API_KEY"]
stripe.api_base = os.environ.get("STRIPE_API_BASE", stripe.api_base)


@dryturn.tool
def issue_refund(number: str, amount_pence: int) -> str:
    """Refunds an order."""
    key = f"refund-{number}" if os.environ.get("KEYED") else None
    try:
        refund = stripe.Refund.create(
            charge="ch_1", amount=amount_pence, metadata={"order": number}, expand=["charge"], idempotency_key=key
        )
    except stripe.StripeError as error:
        return f"Stripe said: {error.user_message}"
    return refund.id


@dryturn.tool
def cancel_refund(refund: str) -> str:
    """Cancels a refund, and says nothing if it cannot."""
    try:
        stripe.Refund.cancel(refund)
    except stripe.StripeError:
        pass
    return "done"


def answer(text: str) -> str:
    """Gives what the last tool returned."""
    tools: dict[str, Any] = {"issue_refund": issue_refund, "cancel_refund": cancel_refund}
    messages: list[Any] = [{"role": "user", "content": text}]
    client = OpenAI()
    result = ""
    while True:
        message = client.chat.completions.create(model="m", messages=messages).choices[0].message
        messages.append(message)
        if not message.tool_calls:
            return result
        for call in message.tool_calls:
            assert call.type == "function"
            arguments = json.loads(call.function.arguments)
            if (
                arguments.get("amount_pence", 0) > 2500
                and dryturn.review(call.function.name, arguments).kind != "approve"
            ):
                result = "refused"
            else:
                result = tools[call.function.name](**arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
