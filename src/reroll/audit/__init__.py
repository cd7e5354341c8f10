"""Judging a source of randomness. See also `reroll.audit.duel` and `reroll.audit.key`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reroll.audit.api import Audit, audit

__all__ = ["Audit", "audit"]


def __getattr__(name: str) -> object:
    """Import the audit on its first use. It needs the compiler, which a duel should not wait for."""
    if name not in __all__:
        raise AttributeError(name)
    from reroll.audit import api

    return getattr(api, name)
