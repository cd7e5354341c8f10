"""Running a function both ways: compiled, and in plain Python."""

import ctypes
import struct

import reroll
from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import BLOCK, Kernel
from reroll.compiler.backend.machine_code import native_lanes
from reroll.compiler.ir.node import reachable
from reroll.compiler.ir.verifier import verify_graph
from reroll.compiler.passes import staging
from reroll.compiler.pipeline import trace
from reroll.compiler.results import Number
from reroll.compiler.vectorise.lanes import Lanes
from reroll.compiler.vectorise.strategy import COMPACT, SWEEP
from reroll.files import run_module

SHAPES = [Shape(native_lanes(), 1), Shape(1, 1), Shape(native_lanes(), 2), Shape(16, 1), Shape(1, 2)]
SHAPES += [Shape(4, 2, scalars=4), Shape(4, 1, branches=True), Shape(1, 1, branches=True)]
LANES = 192
_count = 0


def load(source):
    global _count
    _count += 1
    return run_module("import math\nimport reroll\n" + source, f"generated{_count}.py").f


def counted(monkeypatch, module, name):
    """The results of its calls from now on."""
    results, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: results.append(function(*args)) or results[-1])
    return results


def run_kernel(outputs, first, shape):
    if any(node.op in ("loop", "array") for node in reachable(outputs)):
        shape = shape._replace(scalars=0)
    kernel = Kernel(outputs, 64, shape, dense=first % 4 == 0)
    out, offsets = (ctypes.c_uint64 * (BLOCK * len(outputs)))(), (ctypes.c_uint16 * LANES)(*range(LANES))
    scratch, stop = (ctypes.create_string_buffer(b"\xa5" * kernel.scratch_bytes), ctypes.create_string_buffer(1))
    kernel.call(offsets, LANES, first % 2**64, out, None, scratch, stop)
    return [out[row * BLOCK : row * BLOCK + LANES] for row in range(len(outputs))]


def check(function, engine="gm8", first=0, shape=SHAPES[0], threshold=0, is_compact=False):
    """Asserts that each lane gives Python's number or is handed back. Returns the share handed back.

    It also asserts that every early stage of `result > threshold` passes the lanes in which that holds.
    """

    def call(seed):
        return function(reroll.engine(engine, seed), seed)

    def both(seed):
        result = +call(seed)
        return result, threshold < result

    def program(m):
        seed = m.graph.input("lane", min(first, 0), max(first + LANES, 2**32 - 1))
        result, is_above = m.call(both, seed)
        return is_above, *Number.of(m, result)

    traced = trace(program, COMPACT if is_compact else SWEEP)
    lanes = Lanes(g := traced.graph)
    is_above, *parts = traced.results or (g.false, *[g.const(0)] * 4)
    node, is_mixed = Number(*parts).joined(lanes), not parts[0].is_const
    undecided = g.op("or", traced.undecided, lanes.undecided)
    value = g.op("pattern", g.op("add", node, 0.0)) if node.kind == "float" else node  # -0.0 becomes 0.0
    passes = g.op("or", is_above, undecided)
    cuts = staging.cuts(passes)
    stages = [staging.may_hold(g, passes, cut) for cut in cuts[:: len(cuts) // 4 + 1]]
    outputs = [g.op("flag", undecided), value, g.op("shr", value, 64), *(g.op("flag", s) for s in (passes, *stages))]
    verify_graph(outputs)
    handed_back, low, high, *passing = run_kernel(outputs, first, shape)
    for lane in range(LANES):
        if handed_back[lane]:
            assert all(row[lane] for row in passing)
            continue
        expected = call(first + lane)  # a lane in which this raises must have been handed back
        assert is_mixed or isinstance(expected, float) == (node.kind == "float")
        assert not (node.lo > expected or expected > node.hi), "outside the node's range"
        if node.kind == "float":
            (got,) = struct.unpack("d", struct.pack("Q", low[lane]))
            assert got == expected or (got != got and expected != expected), first + lane
        else:
            assert high[lane] << 64 | low[lane] == expected % 2**128, first + lane
        assert passing[0][lane] == (expected > threshold)
        assert all(row[lane] for row in passing) or not expected > threshold
    return sum(handed_back) / LANES
