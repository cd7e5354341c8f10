"""Going on where several paths meet.

The blocks are in SSA form with block parameters. Each variable whose value differs between the paths becomes a
parameter of a new block, in a type that holds all those values, and each path jumps to that block with its own.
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
    """Join the paths, as `Machine.join` describes. Variables whose scopes have closed are dropped."""
    if not arrivals:
        raise DeadEnd
    first, *others = (arrival.state for arrival in arrivals)
    result = arrivals[0].value
    variables = {(site, name): value for (site, name), value in first.variables.items() if site in machine.open_scopes}
    if not others:
        machine.restore(first._replace(variables=variables))
        if first.block.cycle is not machine.cycle:  # the path has left a loop, and what follows is no part of that
            machine.graph.block = machine.meeting_of([((), first.block)])
        return result

    machine.spend()
    differing: dict[Variable, None] = {}  # an ordered set
    for other in others:
        if variables.keys() - other.variables.keys():
            variables = {key: value for key, value in variables.items() if key in other.variables}
        differing.update({key: None for key, value in variables.items() if other.variables[key] is not value})
    keys = [key for key in differing if key in variables]
    result_differs = any(arrival.value is not result for arrival in arrivals)
    rows = [_row(arrival, keys, result_differs) for arrival in arrivals]
    values = _merge(machine, [first, *others], rows)  # one for each key, and then the result if that differs
    machine.variables = variables | dict(zip(keys, values, strict=False))
    machine.known = {
        node: fact for node, fact in first.known.items() if all(other.known.get(node) is fact for other in others)
    }
    if result_differs:
        result = values[-1]
        if isinstance(result, Node) and result.kind == "bool":  # so that `if a and b:` learns from both tests
            machine.implications.record(
                result, _facts_where(machine, arrivals, True), _facts_where(machine, arrivals, False)
            )
    return result


def _row(arrival: Arrival, keys: list[Variable], with_result: bool) -> list[Value]:
    """Return the values that one path brings to a join."""
    values = [arrival.state.variables[key] for key in keys]
    return [*values, arrival.value] if with_result else values


def _merge(machine: Machine, states: list[State], rows: list[list[Value]]) -> list[Value]:
    """Go on in a new block, to which each state jumps with its row of values. Return that block's row."""
    joined: list[types.Type | None] = [None] * len(rows[0])
    for number, row in enumerate(rows):
        machine.restore(states[number])
        row[:] = [machine.solid(machine.refined(value)) for value in row]
        joined = [types.join(type_, layout.type_of(machine, value)) for type_, value in zip(joined, row, strict=True)]
        states[number] = machine.state()  # making a value solid may have added blocks to this path
    ends = []
    for state, row in zip(states, rows, strict=True):
        machine.restore(state)
        ends.append((layout.flatten_all(machine, row, joined), machine.graph.block))
    return machine.enter(machine.meeting_of(ends), joined)


def _facts_where(machine: Machine, arrivals: list[Arrival], result: bool) -> Facts:
    """Return the facts that hold on all the paths that can give this result, and that the join itself has lost."""
    shared: Facts | None = None
    for arrival in arrivals:
        if arrival.value is (not result):
            continue
        facts: Facts = {
            node: known if isinstance(known, frozenset) else (known.lo, known.hi)
            for node, known in arrival.state.known.items()
            if machine.known.get(node) is not known
        }
        if isinstance(arrival.value, Node):
            for node, fact in machine.implications.facts(arrival.value, result).items():
                subject = subject_of(node)
                facts[subject] = both(facts.get(subject, fact), fact)
        if shared is not None:
            facts = {node: either(shared[node], fact) for node, fact in facts.items() if node in shared}
        shared = facts
    return shared or {}
