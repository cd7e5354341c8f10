"""Reroll's own engines, and users' subclasses of them."""

from __future__ import annotations

import sys
import threading
from functools import wraps
from types import FunctionType
from typing import Any

from . import hooks
from .describing import arguments


class _Calls(threading.local):
    is_inside = False  # the calls that an engine makes on itself are part of the outer one


_calls = _Calls()


def _traced(original: Any, name: str) -> Any:
    @wraps(original)
    def method(self: Any, /, *given: Any, **keywords: Any) -> Any:
        if _calls.is_inside or (session := hooks.session) is None:
            return original(self, *given, **keywords)
        frame = hooks.caller()
        if frame.f_globals.get("__name__") == "reroll.engines.registry":  # reroll.engine(), seeding for its caller
            frame = frame.f_back
        is_wanted = not str(frame.f_globals.get("__name__")).startswith("reroll.")
        is_seeding = name in (*self.seeding_calls, *self.clock_calls, "seed", "restore")
        call = f"{name}({arguments(given, keywords)})" if is_wanted else ""
        if is_wanted and not is_seeding and id(self) not in session.streams:  # a copy, or older than the recording
            session.seed(self, frame, f"restore({arguments((self.save(),), {})})", False)
        _calls.is_inside = True
        try:
            result = original(self, *given, **keywords)
        finally:
            _calls.is_inside = False
        if is_wanted and is_seeding:
            session.seed(self, frame, call, False)
        elif is_wanted:
            session.draw(self, frame, call, result)
        return result

    marks = sys.modules["reroll.compiler_hints"]  # the kernel compiler must go on reading the engine's own source
    marks.STAND_INS[method] = marks.STAND_INS.get(original, original)
    hooks.on_uninstall.append(lambda: marks.STAND_INS.pop(method))
    if original in marks.UNROLLED:
        marks.UNROLLED.add(method)
    return method


def hook(module: Any) -> None:
    base = module.Engine

    def hook_class(cls: Any) -> None:
        for name, member in list(vars(cls).items()):
            is_call = name in ("seed", "draw") or not (name.startswith("_") or hasattr(base, name))
            if is_call and isinstance(member, FunctionType):
                hooks.patch(cls, name, _traced(member, name))

    def on_subclass(cls: Any) -> None:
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
