"""Printing a filter's blocks, and checking that they are well formed. `explain --ir` and the tests use both."""

from collections.abc import Sequence

from reroll.compiler.frontend.analysis import Analysis
from reroll.compiler.ir.blocks import STEPS, Access, Block, Branch, Cause, Jump, Region, Return, Unit, common_dominator
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.printer import line, operand
from reroll.compiler.ir.types import Leaf, describe
from reroll.compiler.ir.verifier import Malformed, verify_node
from reroll.compiler.passes.placing import schedule


def program_text(analysis: Analysis) -> str:
    """Return a listing of every unit that the filter reaches."""
    units = analysis.root.reachable()
    names = {unit: f"{unit.name}.{number}" for number, unit in enumerate(units)}
    return "\n\n".join(_unit_text(analysis, unit, names) for unit in reversed(units))


def _unit_text(analysis: Analysis, unit: Unit, names: dict[Unit, str]) -> str:
    blocks = schedule(unit, analysis.graph.homes)
    labels = {block: f"b{number}" for number, block in enumerate(blocks)}
    given = ", ".join(describe(slot.type) for slot in unit.parameters[1:])
    lines = [f"{names[unit]}({given})" + ("" if unit is analysis.root else f" -> {describe(unit.result.type)}")]
    for block, nodes in blocks.items():
        lines.append(f" {labels[block]}({', '.join(map(operand, block.parameters))}):")
        lines += ["  " + _node_text(node, names) for node in nodes]
        lines.append("  " + _exit_text(block, labels))
    return "\n".join(lines)


def _node_text(node: Node, names: dict[Unit, str]) -> str:
    detail, shown = node.detail, None
    if isinstance(detail, Access):
        shown = f"{detail.heap.cls.__name__ if detail.heap else 'sequence'} {detail.slot} +{detail.offset}"
    elif isinstance(detail, Region):
        shown = detail.heap.cls.__name__
    elif isinstance(detail, Cause):
        shown = f"{detail.what}; {detail.place}"
    elif node.op == Op.CALL:
        shown = names[detail.unit]
    elif node.op == Op.STATIC:
        shown = f"{detail!r:.40}"
    elif node.op == Op.HINT:
        shown = ""
    text = line(node, shown)
    has_dummy_kind = node.op in STEPS and node.op != Op.LOAD  # `Machine.step` calls a step without a result a bool
    return text.removesuffix(" : bool") if has_dummy_kind else text


def _exit_text(block: Block, labels: dict[Block, str]) -> str:
    end, operands = block.exit, ", ".join(map(operand, block.operands_of_exit()))
    if isinstance(end, Jump):
        return f"jump {labels[end.target]}({operands})"
    if isinstance(end, Branch):
        return f"branch {operands}, {labels[end.yes]}, {labels[end.no]}"
    return f"return {operands}" if isinstance(end, Return) else f"undecided [{end.cause.what}; {end.cause.place}]"


def verify_program(analysis: Analysis) -> None:
    """Raise `Malformed` unless each node is well formed, dominates its uses, and fits where it is passed or stored."""
    for unit in analysis.root.reachable():
        blocks = schedule(unit, analysis.graph.homes)
        defined = {node: block for block, nodes in blocks.items() for node in (*block.parameters, *nodes)}
        for block, nodes in blocks.items():
            for used in (*(arg for node in nodes for arg in node.args), *block.operands_of_exit()):
                is_defined = used in defined and common_dominator(defined[used], block) is defined[used]
                if not (used.is_const or is_defined):
                    raise Malformed(used, f"{unit.name} uses it where it is not defined")
            for node in nodes:
                if node.op == Op.CALL:
                    _verify_passing(node.args, node.detail.unit.blocks[0].parameters)
                verify_node(node)
                if node.op == Op.STORE:
                    _verify_passing(node.args[2:], [node.detail.leaf])
            if isinstance(block.exit, Jump | Return):
                places = block.exit.target.parameters if isinstance(block.exit, Jump) else unit.returns
                _verify_passing(block.operands_of_exit(), places)


def _verify_passing(nodes: tuple[Node, ...], places: Sequence[Node | Leaf]) -> None:
    for node, place in zip(nodes, places, strict=True):
        if node.kind != place.kind or not (place.lo <= node.lo and node.hi <= place.hi):
            raise Malformed(node, f"it goes where only {place.kind} {place.lo}..{place.hi} fits")
