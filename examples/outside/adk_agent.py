"""An agent of Google's Agent Development Kit."""

from google.adk.agents import Agent
from shop import issue_refund

root_agent = Agent(name="refund_desk", model="gemini-3.8-flash", instruction="Help with refunds.", tools=[issue_refund])
