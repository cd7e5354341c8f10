"""Going on where several paths meet.

The blocks are in SSA form with block parameters. Each variable whose value differs between the paths becomes a
parameter of a new block, in a type that holds all those values, and each path jumps to that block with its own.

A path also knows *facts*, such as that x is at most 9. They only narrow types and save checks, so it is always safe to
drop one. A fact that is kept must hold on every path. A number's fact has two forms:

    in `State.known` and `Machine.known`    a *narrowed copy*: a node for the same number, with a smaller `lo` to `hi`
    in `Facts`                              the pair (lo, hi)

`Machine.assume` and `Machine.learn` turn a pair into a copy. The fact of a union's tag is a frozenset in both forms.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from reroll.compiler.errors import DeadEnd
from reroll.compiler.frontend.core import layout
from reroll.compiler.frontend.core.facts import Facts, both, either, subject_of
from reroll.compiler.frontend.core.frames import Arrival, State, Variable
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.ir import types
from reroll.compiler.ir.node import Node

if TYPE_CHECKING:
    from reroll.compiler.frontend.core.machine import Machine


def join(machine: Machine, arrivals: list[Arrival]) -> Value:
    """Join the paths, as `Machine.join` describes, and return one value that stands for the values that they bring.

    This sets the machine's current block, `variables` and `known`. Variables whose scopes have closed are dropped.
    """
    if not arrivals:
        raise DeadEnd
    first, *others = (arrival.state for arrival in arrivals)
    result = arrivals[0].value
    variables = {(site, name): value for (site, name), value in first.variables.items() if site in machine.open_scopes}
    if not others:
        machine.restore(first._replace(variables=variables))
        # A block belongs to the loop (`cycle`) in which it was made. A path that has left a loop, as by `break`, is
        # still in such a block. It needs a new one, or later passes would take the code after the loop for its body.
        if first.block.cycle is not machine.cycle:
            machine.graph.block = machine.meeting_of([((), first.block)])
        return result

    machine.spend()  # a join counts towards the limit on the size of the analysis
    differing: dict[Variable, None] = {}  # an ordered set
    for other in others:
        if variables.keys() - other.variables.keys():
            variables = {key: value for key, value in variables.items() if key in other.variables}
        differing.update({key: None for key, value in variables.items() if other.variables[key] is not value})
    keys = [key for key in differing if key in variables]
    result_differs = any(arrival.value is not result for arrival in arrivals)
    # A path's row has its value for each key. If the results differ, the path's result is one more item at the end.
    rows = [_row(arrival, keys, result_differs) for arrival in arrivals]
    values = _merge(machine, [first, *others], rows)
    machine.variables = variables | dict(zip(keys, values, strict=False))  # this leaves out the result
    # A fact is kept if every path has the very same object, as when it was learned before the paths parted. That is a
    # cheap test, and not the only sound one. But a narrowed copy that one path has made says nothing of the others. To
    # keep a range that covers them all, make a new copy with `machine.assume` after this assignment.
    machine.known = {
        node: fact for node, fact in first.known.items() if all(other.known.get(node) is fact for other in others)
    }
    if result_differs:
        result = values[-1]
        # Record what each outcome of the result shows, so that `if a and b:` learns from both tests.
        if isinstance(result, Node) and result.kind == "bool":
            machine.implications.record(
                result, _facts_where(machine, arrivals, True), _facts_where(machine, arrivals, False)
            )
    return result


def _row(arrival: Arrival, keys: list[Variable], with_result: bool) -> list[Value]:
    """Return the values that one path brings to a join."""
    values = [arrival.state.variables[key] for key in keys]
    return [*values, arrival.value] if with_result else values


def _merge(machine: Machine, states: list[State], rows: list[list[Value]]) -> list[Value]:
    """Go on in a new block, to which each state jumps with its row of values. Return that block's row.

    This changes `states` and each row in place. The caller must set `machine.variables` and `machine.known` afterwards,
    since they are left as the last path's.
    """
    # First find a type for each column. `refined` narrows a value by its own path's facts, and `solid` gives a
    # generator or a local function the form in memory that it needs to have a type.
    joined: list[types.Type | None] = [None] * len(rows[0])
    for number, row in enumerate(rows):
        machine.restore(states[number])
        row[:] = [machine.solid(machine.refined(value)) for value in row]
        joined = [types.join(type_, layout.type_of(machine, value)) for type_, value in zip(joined, row, strict=True)]
        states[number] = machine.state()  # making a value solid may have added blocks to this path
    # Then lay out each row in those types, as the nodes that its path's jump passes.
    ends = []
    for state, row in zip(states, rows, strict=True):
        machine.restore(state)
        ends.append((layout.flatten_all(machine, row, joined), machine.graph.block))
    return machine.enter(machine.meeting_of(ends), joined)  # this gives the new block its parameters


def _facts_where(machine: Machine, arrivals: list[Arrival], result: bool) -> Facts:
    """Return the facts that hold wherever the joined bool is `result`, and that the join itself has dropped.

    For `x < 10 and y < 5` and True, those are the bounds on both x and y. `machine.known` must already be the joined
    facts, since they are left out here.
    """
    shared: Facts | None = None
    for arrival in arrivals:
        if arrival.value is (not result):  # this path brings the opposite constant, so it cannot give `result`
            continue
        # Take the path's own facts, with each narrowed copy turned into its pair of bounds.
        facts: Facts = {
            node: known if isinstance(known, frozenset) else (known.lo, known.hi)
            for node, known in arrival.state.known.items()
            if machine.known.get(node) is not known
        }
        if isinstance(arrival.value, Node):  # the path brings a test, whose outcome shows more
            for node, fact in machine.implications.facts(arrival.value, result).items():
                subject = subject_of(node)
                facts[subject] = both(facts.get(subject, fact), fact)
        if shared is not None:  # any of these paths may have been taken, so a fact must cover them all
            facts = {node: either(shared[node], fact) for node, fact in facts.items() if node in shared}
        shared = facts
    return shared or {}
