"""A team's MCP server, whose tool refunds through Stripe's own SDK."""

import os

import stripe
from mcp.server.mcpserver import MCPServer

stripe.api_key = os.environ["STRIPE_API_KEY"]
stripe.api_base = os.environ.get("STRIPE_API_BASE", stripe.api_base)
server = MCPServer("refunds")


@server.tool()
def issue_refund(number: str, amount_pence: int) -> str:
    """Refunds an order."""
    return stripe.Refund.create(charge="ch_1", amount=amount_pence, idempotency_key=f"refund-{number}").id


server.run()
