"""Hooks that record the calls of Reroll's own engines, and of users' subclasses of them."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from functools import wraps
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING

from . import hooks
from .describing import arguments

if TYPE_CHECKING:
    from reroll.engines.base import Engine


class _Calls(threading.local):
    is_inside = False  # a call of an engine's. The calls that it then makes on itself are not recorded.


_calls = _Calls()


def _traced(original: Callable[..., object], name: str) -> Callable[..., object]:
    """Wrap an engine's method so that it records a draw or a seeding, unless Reroll itself calls it."""

    @wraps(original)
    def method(self: Engine, /, *given: object, **keywords: object) -> object:
        if _calls.is_inside or (session := hooks.session) is None:
            return original(self, *given, **keywords)
        frame = hooks.caller()
        if frame.f_globals.get("__name__") == "reroll.engines.registry":  # reroll.engine(), seeding for its caller
            frame = frame.f_back or frame
        is_wanted = not str(frame.f_globals.get("__name__")).startswith("reroll.")
        is_seeding = name in (*self.seeding_calls, *self.clock_calls, "seed", "restore")
        call = f"{name}({arguments(given, keywords)})" if is_wanted else ""
        if is_wanted and not is_seeding and id(self) not in session.streams:  # a copy, or older than the recording
            session.seed(self, frame, f"restore({arguments((self.save(),), {})})", is_entropy=False)
        _calls.is_inside = True
        try:
            result = original(self, *given, **keywords)
        finally:
            _calls.is_inside = False
        if is_wanted and is_seeding:
            session.seed(self, frame, call, is_entropy=False)
        elif is_wanted:
            session.draw(self, frame, call, result)
        return result

    hints = sys.modules["reroll.compiler_hints"]  # the kernel compiler must go on reading the engine's own source
    hints.STAND_INS[method] = hints.STAND_INS.get(original, original)
    hooks.on_uninstall.append(lambda: hints.STAND_INS.pop(method))
    if original in hints.UNROLLED:
        hints.UNROLLED.add(method)
    return method


def hook(module: ModuleType) -> None:
    """Hook every subclass of `Engine` that exists, and each that is defined later."""
    base = module.Engine

    def hook_class(cls: type) -> None:
        for name, member in list(vars(cls).items()):
            is_call = name in ("seed", "draw") or not (name.startswith("_") or hasattr(base, name))
            if is_call and isinstance(member, FunctionType):
                hooks.patch(cls, name, _traced(member, name))

    def on_subclass(cls: type) -> None:
        real_on_subclass(cls)
        hook_class(cls)

    real_on_subclass = vars(base)["__init_subclass__"].__func__
    hooks.patch(base, "__init_subclass__", classmethod(on_subclass))
    for name in ("skip", "restore"):
        hooks.patch(base, name, _traced(vars(base)[name], name))
    pending, seen = base.__subclasses__(), set()
    while pending:
        if (cls := pending.pop()) not in seen:
            seen.add(cls)
            hook_class(cls)
            pending += cls.__subclasses__()
