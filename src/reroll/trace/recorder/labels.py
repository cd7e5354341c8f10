"""Under `reroll check`, makes process ids and temporary names recognisable, so that comparisons can ignore them."""

from __future__ import annotations

import os
from types import ModuleType

from . import variants

_real_urandom = os.urandom


def report_process_ids() -> None:
    real_getpid = os.getpid

    def getpid() -> int:
        variants.report("pid", str(pid := real_getpid()))  # it must stay real, for signals
        return pid

    variants.replace(os, "getpid", getpid)


def mark_temporary_names(module: ModuleType) -> None:
    """Give `tempfile`'s names a form that the comparison knows. They cannot be pinned, since runs go side by side."""
    module._RandomNameSequence.__next__ = lambda self: f"reroll_{_real_urandom(4).hex()}"
