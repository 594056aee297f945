"""A function that imports its framework only when it is called."""


def answer(text: str) -> str:
    from agents import Agent, Runner, function_tool

    @function_tool
    def refund(amount_pence: int) -> str:
        raise RuntimeError("the real body ran")

    return str(Runner.run_sync(Agent(name="desk", tools=[refund]), text).final_output)
