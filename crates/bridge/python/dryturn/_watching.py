"""Reporting a framework's tools from a program that dryturn does not host."""

from . import _reporting


def report_tools() -> None:
    """Reports the tools of every agent in this process to dryturn. Outside a run it does nothing.

    Call it once, after the agent's framework has been imported.
    """
    if not _reporting.is_in_a_run():
        return
    from ._adapters import FRAMEWORKS, imported_frameworks, watch

    imported = imported_frameworks()
    if not imported:
        known = ", ".join(framework.name for framework in FRAMEWORKS)
        raise RuntimeError(
            f"call `dryturn.report_tools()` after importing one of {known}, or mark each tool with `@dryturn.tool`"
        )
    watch(imported)
