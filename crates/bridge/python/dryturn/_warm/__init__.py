"""Warm starts: a server loads an agent's libraries once, and forks for each run.

The server never runs the team's code. It starts empty. Each run watches its own imports, and tells
the server of those that did nothing but define things, so that the next run finds them loaded.
"""
