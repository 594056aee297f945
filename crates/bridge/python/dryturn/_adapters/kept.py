"""What an application would store, and so what the process that follows a crash is given."""

import json
import os
from pathlib import Path
from typing import Any

from .._json import plain


def keep(value: object) -> None:
    """Replaces what is kept. A crash leaves the old value or the new one."""
    draft = _file().with_suffix(".draft")
    draft.write_text(json.dumps(plain(value)), encoding="utf-8")
    draft.replace(_file())


def kept() -> Any:
    """What was kept before the crash, if there was one."""
    if "DRYTURN_RECOVER" not in os.environ or not _file().exists():
        return None
    return json.loads(_file().read_text(encoding="utf-8"))


def _file() -> Path:
    return Path(os.environ["DRYTURN_RUN_DIR"], "conversation.json")
