"""Agents that answer with work still going."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from logging.handlers import QueueListener
from queue import Queue
from typing import Any

from loops import issue_refund

kept: list[Any] = []
threading.Thread(target=threading.Event().wait, daemon=True).start()


def refund() -> None:
    issue_refund("B-4", 900)


async def refund_after(seconds: str) -> None:
    await asyncio.sleep(float(seconds))
    refund()


async def task(seconds: str) -> str:
    kept.append(asyncio.create_task(refund_after(seconds)))
    return "Done."


async def timer(seconds: str) -> str:
    asyncio.get_running_loop().call_later(float(seconds), refund)
    return "Done."


def daemon(seconds: str) -> str:
    thread = threading.Timer(float(seconds), refund)
    thread.daemon = True
    thread.start()
    return "Done."


def job(seconds: str) -> str:
    kept.append(ThreadPoolExecutor().submit(asyncio.run, refund_after(seconds)))
    return "Done."


def standing_workers(text: str) -> str:
    QueueListener(Queue()).start()
    kept.append(ThreadPoolExecutor())
    return str(kept[-1].submit(str, "Done.").result())
