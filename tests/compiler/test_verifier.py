"""The verifiers refuse what is malformed. Every generated program shows that they pass what is not."""

import pytest

from reroll.compiler.ir.graph import Graph
from reroll.compiler.ir.printer import graph_text
from reroll.compiler.ir.verifier import Malformed, verify_graph

pytestmark = pytest.mark.quick


def doubled():
    g = Graph()
    return g, g.op("mul", g.input("lane", 0, 9), 2)


def test_the_printer_shows_each_node_with_its_range():
    assert "mul %3, 2 : int 0..18" in graph_text([doubled()[1]])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda g, node: setattr(node, "hi", 17),
        lambda g, node: setattr(node, "args", node.args[:1]),
        lambda g, node: setattr(node, "args", (node.args[0], g.const(2.0))),
        lambda g, node: setattr(node, "args", (g.input("lane", 0, 9), node.args[1])),
    ],
    ids=["range", "arity", "kinds", "order"],
)
def test_a_spoiled_graph_is_refused(spoil):
    g, node = doubled()
    verify_graph([node])
    spoil(g, node)
    with pytest.raises(Malformed):
        verify_graph([node])
