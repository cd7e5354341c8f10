"""Where the analysis stands on one path through a function: its call frame, its block and its variables."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Record, Scope
from reroll.compiler.frontend.reading.source import Definition
from reroll.compiler.ir.blocks import Block
from reroll.compiler.ir.heap import Site
from reroll.compiler.ir.node import Node

Variable = tuple[Site, str]  # the site of the scope that owns it, and its name
Target = object  # where a jump leads: a fresh `object()`, which is only compared by identity


class Mode(StrEnum):
    """How the code that is being analysed counts in the evidence that is compared with CPython's (see `ir.witness`)."""

    COUNTED = ""
    SILENT = "silent"  # it gives no evidence, since CPython's observer does not look inside it either
    UNRELIABLE = "unreliable"  # CPython may run it more or less often, so both sides must ignore its lines


class Handler(NamedTuple):
    """An `except` clause that is in force. If it has no target, such an exception leaves the seed undecided."""

    classes: tuple[type, ...]
    target: Target | None


class Frame(NamedTuple):
    """The call that is being analysed, and where its jumps lead."""

    scope: Scope | None = None  # None in the root, which is outside any Python function
    returns: Target = None
    breaks: Target = None
    continues: Target = None
    on_yield: Callable[[Value], object] | None = None  # analyses the consumer's code, in an inlined generator
    handlers: tuple[Handler, ...] = ()  # the innermost first
    inlining: tuple[Definition, ...] = ()  # the inlined calls in progress
    mode: Mode = Mode.COUNTED
    handling: Record | None = None  # the `Thrown` record that the current `except` clause has caught

    @property
    def may_catch(self) -> bool:
        """Whether some exception would go to a handler here."""
        return any(classes and target for classes, target in self.handlers)


class State(NamedTuple):
    """A point on one path, from which `Machine.restore` can go on."""

    block: Block
    variables: dict[Variable, Value]
    known: dict[Node, Node | frozenset[int]]  # for a number, a copy with a narrower range; for a tag, its values


class Arrival(NamedTuple):
    """A path that has jumped, and waits at its target with a value until it is joined with the others."""

    target: Target
    state: State
    value: Value
