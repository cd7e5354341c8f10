"""LLVM text for one operation on one vector of lanes. Both tiers use it, and the general tier has a single lane.

An int has the width that `passes.widths` chose, so it may hold only the low bits that its users need. It is signed if
its node's range has negative numbers, and unsigned otherwise.

To add an operation, list it in `ir.opcodes`, and give it a case in one of three functions: `_on_floats` if its first
argument is a float; `translate` if its low bits follow from its arguments' low bits, as a sum's do; or else
`_on_exact_ints`. `passes.widths` must agree on which bits it needs, or an argument will have been cut short. No case
may trap or be undefined for arguments within their ranges, since lanes compute values that they do not use.
"""

import struct
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from reroll.arithmetic import ceil_div
from reroll.compiler.ir.node import Node
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.ops import REFINEMENT
from reroll.compiler.passes.widths import width_for


class Type(NamedTuple):
    element: str  # i1, i32, i64, ... or double
    lanes: int  # 1 is a scalar

    def __str__(self) -> str:
        return self.element if self.lanes == 1 else f"<{self.lanes} x {self.element}>"

    @property
    def bits(self) -> int:
        return 64 if self.element == "double" else int(self.element[1:])

    @property
    def alignment(self) -> int:
        """A vector may lie anywhere. A scalar is aligned, or a GPU would move it byte by byte."""
        if self.lanes > 1:
            return 1
        return 8 if self.element == "ptr" else min(self.bits // 8, 8)

    @property
    def suffix(self) -> str:
        """The type as it is spelled in the names of LLVM's intrinsics."""
        return ("" if self.lanes == 1 else f"v{self.lanes}") + self.element.replace("double", "f64")

    def of(self, element: str | int) -> "Type":
        """Return the type with the same lanes and another element, given as a name or as an int's bits."""
        return Type(element if isinstance(element, str) else f"i{element}", self.lanes)


class Value(NamedTuple):
    """A value in LLVM's text. Its name is a register, such as `%v7`, or a constant."""

    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def constant(type_: Type, number: float) -> Value:
    """Return the number in every lane. An int wraps round to the type's width."""
    if type_.element == "double":
        text = "0x" + struct.pack(">d", number).hex().upper()
    else:
        half = 1 << (type_.bits - 1)
        text = str((int(number) + half) % (2 * half) - half)
    return Value(type_, text if type_.lanes == 1 else f"splat ({type_.element} {text})")


class Writer:
    """Collects the text of one function, and the declarations that it needs."""

    def __init__(self, may_branch: bool = False) -> None:
        """With `may_branch`, an operation's text may have blocks of its own."""
        self.may_branch = may_branch
        self.lines: list[str] = []
        self.globals: dict[str, None] = {}  # an ordered set of the texts that go outside the function
        self.block = "entry"  # the label of the block that is being written
        self._names = 0

    def fresh(self) -> str:
        """Return a new name for a register or a label."""
        self._names += 1
        return f"v{self._names}"

    def declare(self, text: str) -> None:
        """Put a declaration or a definition outside the function, unless the same text is there already."""
        self.globals[text] = None

    def begin(self, label: str) -> None:
        """Begin a block. The caller must have ended the last one with a branch."""
        self.lines.append(f"{label}:")
        self.block = label

    def emit(self, type_: Type, text: str) -> Value:
        """Write one instruction, and return its result."""
        name = "%" + self.fresh()
        self.lines.append(f"{name} = {text}")
        return Value(type_, name)

    def binary(self, op: str, a: Value, b: Value | int | float) -> Value:
        b = b if isinstance(b, Value) else constant(a.type, b)
        return self.emit(a.type.of(1) if "cmp" in op else a.type, f"{op} {a}, {b.name}")

    def select(self, condition: Value, yes: Value, no: Value) -> Value:
        return self.emit(yes.type, f"select {condition}, {yes}, {no}")

    def either(self, condition: Value, usual: Callable[[], Value], other: Callable[[], Value]) -> Value:
        """Branch, and go on with the value of the side that was taken. `usual` is for where the condition holds."""
        first = self.fresh()
        second = self.fresh()
        meeting = self.fresh()
        sides = []
        weights = '!prof !{!"branch_weights", i32 9, i32 1}'
        self.lines.append(f"br {condition}, label %{first}, label %{second}, {weights}")
        for label, make in (first, usual), (second, other):
            self.begin(label)
            value = make()
            sides.append(f"[{value.name}, %{self.block}]")
            self.lines.append(f"br label %{meeting}")
        self.begin(meeting)
        return self.emit(value.type, f"phi {value.type} {', '.join(sides)}")

    def cast(self, op: str, value: Value, type_: Type) -> Value:
        return self.emit(type_, f"{op} {value} to {type_}")

    def resize(self, value: Value, bits: int, signed: bool = False) -> Value:
        if bits == value.type.bits:
            return value
        extension = "sext" if signed else "zext"
        return self.cast("trunc" if bits < value.type.bits else extension, value, value.type.of(bits))

    def splat(self, value: Value, lanes: int) -> Value:
        """Return a scalar copied into each of this many lanes."""
        if value.type.lanes == lanes:
            return value
        type_ = Type(value.type.element, lanes)
        first = self.emit(type_, f"insertelement {type_} poison, {value}, i32 0")
        return self.emit(type_, f"shufflevector {first}, {type_} poison, <{lanes} x i32> zeroinitializer")

    def intrinsic(self, name: str, *args: Value) -> Value:
        type_ = args[0].type
        function = f"{type_} @llvm.{name}.{type_.suffix}"
        self.declare(f"declare {function}({', '.join(str(arg.type) for arg in args)})")
        return self.emit(type_, f"call {function}({', '.join(map(str, args))})")

    def lane(self, value: Value, lane: int) -> Value:
        if value.type.lanes == 1:
            return value
        return self.emit(Type(value.type.element, 1), f"extractelement {value}, i32 {lane}")

    def lane_by_lane(self, type_: Type, make: Callable[[int], Value]) -> Value:
        """Return a vector whose lanes are made one at a time, as scalars."""
        if type_.lanes == 1:
            return make(0)
        result = Value(type_, "poison")
        for lane in range(type_.lanes):
            result = self.emit(type_, f"insertelement {result}, {make(lane)}, i32 {lane}")
        return result

    def address(self, base: str, element: str, index: Value | int) -> str:
        """Return the name of a pointer to element number `index` from the base. A narrow index is unsigned."""
        offset = self.resize(index, 64) if isinstance(index, Value) else f"i64 {index}"
        return self.emit(POINTER, f"getelementptr {element}, ptr {base}, {offset}").name

    def load(self, type_: Type, address: str) -> Value:
        return self.emit(type_, f"load {type_}, ptr {address}, align {type_.alignment}")

    def buffer(self, buffers: str, slot: int) -> str:
        """Return the name of the pointer in one slot of the kernel's array of buffers, which never changes."""
        address = self.address(buffers, "ptr", slot)
        return self.emit(POINTER, f"load ptr, ptr {address}, align {POINTER.alignment}, !invariant.load !{{}}").name

    def store(self, value: Value, address: str) -> None:
        self.lines.append(f"store {value}, ptr {address}, align {value.type.alignment}")


POINTER = Type("ptr", 1)
_FALSE = Value(Type("i1", 1), "false")

# `arg(position)` gives one of a node's arguments at its own width, and `arg(position, bits)` resizes an int to `bits`.
Argument = Callable[..., Value]

# A table has the reciprocals of the divisors below this. Multiplying by one takes about a third of a division's time.
SMALL_DIVISOR = 1024

_DIRECT = {Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR}
_FLOAT_BINARY = {Op.ADD: "fadd", Op.SUB: "fsub", Op.MUL: "fmul", Op.FDIV: "fdiv"}
_FLOAT_INTRINSICS = {
    Op.ABS: "fabs",
    Op.SQRT: "sqrt",
    Op.MIN: "minnum",
    Op.MAX: "maxnum",
    Op.NEAREST: "nearbyint",
    Op.WHOLE_PART: "trunc",
    Op.COPYSIGN: "copysign",
}
_FLOAT_COMPARE = {Op.LT: "olt", Op.LE: "ole", Op.EQ: "oeq", Op.IS_TIE: "une"}
_ROUNDING = {Op.FLOOR: "floor", Op.CEIL: "ceil", Op.ROUND: "nearbyint"}


def translate(writer: Writer, node: Node, type_: Type, arg: Argument) -> Value:
    """Write a pure operation, and return its value in the given type. `arg` fetches its arguments."""
    op = node.op
    if op == Op.SELECT:
        return writer.select(arg(0), arg(1, type_.bits), arg(2, type_.bits))
    if op in (Op.FLOOR, Op.CEIL, Op.ROUND, Op.TRUNC):
        whole = arg(0) if op == Op.TRUNC else writer.intrinsic(_ROUNDING[op], arg(0))
        exact = writer.cast("fptosi" if node.lo < 0 or node.hi < 2**63 else "fptoui", whole, type_.of(64))
        return writer.resize(exact, type_.bits, node.lo < 0)
    if node.args[0].kind == "float":
        return _on_floats(writer, node, type_, [arg(i) for i in range(len(node.args))])
    if op in _DIRECT:
        return writer.binary(op, arg(0, type_.bits), arg(1, type_.bits))
    if op == Op.RETRY:
        return arg(0)
    if op == Op.FROM_PATTERN:
        return writer.cast("bitcast", arg(0, 64), type_)
    if op == Op.FROM_PATTERN32:
        return writer.cast("fpext", writer.cast("bitcast", arg(0, 32), type_.of("float")), type_)
    if op == Op.NOT:
        return writer.binary("xor", arg(0), 1)
    if op == Op.FLAG:
        return writer.resize(arg(0), type_.bits)
    if op in (Op.SHL, Op.SHR):
        return _shift(writer, node, type_, arg)
    result = _on_exact_ints(writer, node, arg)
    return writer.resize(result, type_.bits, node.lo < 0) if node.kind == "int" else result


def _on_floats(writer: Writer, node: Node, type_: Type, args: list[Value]) -> Value:
    op, x = node.op, args[0]
    if op in _FLOAT_BINARY:
        return writer.binary(_FLOAT_BINARY[op], *args)  # no fast-math flags: never fused or reordered
    if op in _FLOAT_INTRINSICS:
        return writer.intrinsic(_FLOAT_INTRINSICS[op], *args)
    if op in _FLOAT_COMPARE:
        return writer.binary(f"fcmp {_FLOAT_COMPARE[op]}", *args)
    if op == Op.WITHIN:
        lo, hi = node.bounds
        if lo == node.args[0].lo:
            return writer.binary("fcmp ole", x, hi)
        if hi == node.args[0].hi:
            return writer.binary("fcmp oge", x, lo)
        return writer.binary("and", writer.binary("fcmp oge", x, lo), writer.binary("fcmp ole", x, hi))
    if op == Op.CLAMP:
        return clamp(writer, x, *node.bounds)
    if op == Op.PRODUCT_ERROR:
        return writer.intrinsic("fma", *args, writer.emit(type_, f"fneg {writer.binary('fmul', *args)}"))
    if op == Op.REFINED:
        distance = writer.intrinsic("fabs", writer.binary("fsub", args[1], x))
        is_near = writer.binary("fcmp olt", distance, writer.binary("fmul", writer.intrinsic("fabs", x), REFINEMENT))
        return writer.select(is_near, args[1], x)
    if op == Op.FRACTION:
        return writer.binary("fsub", x, writer.intrinsic("floor", x))
    if op == Op.F32:
        return writer.cast("fpext", writer.cast("fptrunc", x, type_.of("float")), type_)
    if op == Op.PATTERN:
        return writer.resize(writer.cast("bitcast", x, type_.of(64)), type_.bits)
    if op == Op.PATTERN32:
        return writer.cast("bitcast", writer.cast("fptrunc", x, type_.of("float")), type_)
    assert op == Op.NEG, op
    return writer.emit(type_, f"fneg {x}")


def clamp(writer: Writer, x: Value, lo: float, hi: float) -> Value:
    if x.type.element == "double":  # by selects, which also turn any NaN into `lo`
        x = writer.select(writer.binary("fcmp oge", x, lo), x, constant(x.type, lo))
        return writer.select(writer.binary("fcmp ole", x, hi), x, constant(x.type, hi))
    sign = "s" if lo < 0 else "u"
    return writer.intrinsic(sign + "min", writer.intrinsic(sign + "max", x, constant(x.type, lo)), constant(x.type, hi))


def _shift(writer: Writer, node: Node, type_: Type, arg: Argument) -> Value:
    is_signed = node.op == Op.SHR and node.args[0].lo < 0
    value = arg(0, type_.bits) if node.op == Op.SHL else arg(0)
    bits = value.type.bits
    count = arg(1, bits)
    if node.args[1].hi >= bits and is_signed:
        count = writer.intrinsic("umin", count, constant(count.type, bits - 1))
    right_shift = "ashr" if is_signed else "lshr"
    result = writer.binary("shl" if node.op == Op.SHL else right_shift, value, count)
    if node.args[1].hi >= bits and not is_signed:  # LLVM leaves such shifts undefined
        result = writer.select(writer.binary("icmp ult", count, bits), result, constant(result.type, 0))
    return writer.resize(result, type_.bits, is_signed)


def _on_exact_ints(writer: Writer, node: Node, arg: Argument) -> Value:
    """Write an operation that needs all the bits of its arguments, at a width that holds every one of them."""
    op = node.op
    lo, hi = min(a.lo for a in node.args), max(a.hi for a in node.args)
    may_negate = op in (Op.DIV, Op.MOD, Op.ABS)  # so the width must hold -lo too
    bits = width_for(lo, max(hi, -lo) if may_negate else hi)
    sign = "s" if lo < 0 else "u"
    x = arg(0, bits)
    if op == Op.WITHIN:
        start, end = node.bounds
        if start == end:
            return writer.binary("icmp eq", x, start)
        if start == lo:
            return writer.binary(f"icmp {sign}le", x, end)
        if end == hi:
            return writer.binary(f"icmp {sign}ge", x, start)
        return writer.binary("icmp ule", writer.binary("sub", x, start), end - start)  # below `start`, it wraps round
    if op == Op.FLOAT:
        return writer.cast("sitofp" if lo < 0 or hi >> (bits - 1) == 0 else "uitofp", x, x.type.of("double"))
    if op == Op.ABS:
        return writer.intrinsic("abs", x, _FALSE)
    if op == Op.BIT_COUNT:
        return writer.intrinsic("ctpop", x)
    if op == Op.BIT_LENGTH:
        return writer.binary("sub", constant(x.type, bits), writer.intrinsic("ctlz", x, _FALSE))
    y = arg(1, bits)
    if op in (Op.LT, Op.LE, Op.EQ):
        return writer.binary("icmp eq" if op == Op.EQ else f"icmp {sign}{op}", x, y)
    if op in (Op.MIN, Op.MAX):
        return writer.intrinsic(sign + op, x, y)
    return _floor_division(writer, node, x, y, bits)


def _floor_division(writer: Writer, node: Node, x: Value, y: Value, bits: int) -> Value:
    """Write Python's `//` or `%`, by the cheapest method that the arguments' ranges allow.

    | Example                        | Method                                                            |
    | `(i + 1) % 7`, for i below 7   | a subtraction, since the quotient is 0 or 1                       |
    | vectors of 32 bits, y varies   | division as doubles                                               |
    | over 64 bits, y constant       | a product with the reciprocal                                     |
    | `draw % n`, for n in 1..52     | a table of reciprocals, lane by lane                              |
    | the same, but n may be large   | a branch between the table and the divider, in the general tier   |
    | anything else                  | LLVM's division, which itself multiplies for a constant y         |
    """
    op = node.op
    lo = min(a.lo for a in node.args)
    hi = max(a.hi for a in node.args)
    if op == Op.MOD and lo >= 0 and node.args[0].hi < 2 * node.args[1].lo:
        # The remainder is x or x - y. A difference below 0 wraps round to a large number, and so is not the minimum.
        return writer.intrinsic("umin", x, writer.binary("sub", x, y))
    if lo >= 0 and bits == 32 and x.type.lanes > 1 and not node.args[1].is_const:
        quotient = _divide_as_doubles(writer, x, y, node.args[1].uniform)
        return quotient if op == Op.DIV else writer.binary("sub", x, writer.binary("mul", quotient, y))
    if lo >= 0 and bits > 64 and node.args[1].is_const:
        quotient = _divide_by_constant(writer, x, hi, node.args[1].constant)
        return quotient if op == Op.DIV else writer.binary("sub", x, writer.binary("mul", quotient, y))
    if node.args[0].lo >= 0 and bits <= 64 and not node.args[1].is_const:
        least, most = node.args[1].lo, node.args[1].hi
        if least > 0 and most < SMALL_DIVISOR:
            return writer.lane_by_lane(
                x.type, lambda lane: _divide_by_table(writer, op, writer.lane(x, lane), writer.lane(y, lane))
            )
        if writer.may_branch and least < SMALL_DIVISOR:
            is_small = writer.binary("icmp ult", y, SMALL_DIVISOR)
            return writer.either(
                is_small, lambda: _divide_by_table(writer, op, x, y), lambda: _by_divider(writer, op, x, y, lo < 0)
            )
    return _by_divider(writer, op, x, y, lo < 0)


def _by_divider(writer: Writer, op: Op, x: Value, y: Value, is_signed: bool) -> Value:
    """Write `//` or `%` with the processor's own division."""
    if not is_signed:
        return _divide(writer, "udiv" if op == Op.DIV else "urem", x, y)
    # The processor rounds toward zero, and Python rounds down. They differ if a remainder and y have opposite signs.
    rest = _divide(writer, "srem", x, y)
    is_off = writer.binary(
        "and", writer.binary("icmp ne", rest, 0), writer.binary("icmp slt", writer.binary("xor", rest, y), 0)
    )
    if op == Op.MOD:
        return writer.select(is_off, writer.binary("add", rest, y), rest)
    return writer.binary("sub", _divide(writer, "sdiv", x, y), writer.resize(is_off, x.type.bits))


def _divide_as_doubles(writer: Writer, x: Value, y: Value, is_uniform: bool) -> Value:
    """The quotients of 32-bit lanes, since vector units cannot divide integers."""
    dividend = writer.cast("uitofp", x, x.type.of("double"))
    if not is_uniform:  # a double's quotient never rounds up to the next whole number
        return writer.cast("fptoui", writer.binary("fdiv", dividend, writer.cast("uitofp", y, dividend.type)), x.type)
    # One division serves all lanes. The half keeps each quotient further from a whole number than rounding can move it.
    divisor = writer.cast("uitofp", writer.lane(y, 0), Type("double", 1))
    reciprocal = writer.splat(writer.binary("fdiv", constant(divisor.type, 1.0), divisor), x.type.lanes)
    return writer.cast("fptoui", writer.binary("fmul", writer.binary("fadd", dividend, 0.5), reciprocal), x.type)


def _divide_by_table(writer: Writer, op: Op, x: Value, y: Value) -> Value:
    """Write `//` or `%` by a table of reciprocals, for unsigned scalars of up to 64 bits and 0 < y < SMALL_DIVISOR.

    The entry for y is r = (2**64 - 1) // y. So the 128-bit product x * r is just below x / y, as a fixed-point number
    with the quotient in its high word and the fraction in its low word. That fraction, times y, is the remainder.
    """
    writer.declare(_reciprocals())
    bits = x.type.bits
    x = writer.resize(x, 64)
    y = writer.resize(y, 64)
    reciprocal = writer.load(x.type, writer.address("@reciprocals", "i64", y))
    if op == Op.MOD and bits == 32:  # the product's low word is the quotient's fraction, too high by under 2**-32
        fraction = writer.binary("lshr", writer.binary("mul", writer.binary("add", reciprocal, 1), x), 32)
        result = writer.binary("lshr", writer.binary("mul", writer.binary("add", fraction, 1), y), 32)
    else:  # its high word is the quotient, or 1 less
        product = writer.binary("mul", writer.resize(x, 128), writer.resize(reciprocal, 128))
        quotient = writer.resize(writer.binary("lshr", product, 64), 64)
        rest = writer.binary("sub", x, writer.binary("mul", quotient, y))
        if op == Op.MOD:
            result = writer.intrinsic("umin", rest, writer.binary("sub", rest, y))
        else:
            result = writer.binary("add", quotient, writer.resize(writer.binary("icmp uge", rest, y), 64))
    return writer.resize(result, bits)


@cache
def _reciprocals() -> str:
    entries = (constant(Type("i64", 1), (2**64 - 1) // max(divisor, 1)) for divisor in range(SMALL_DIVISOR))
    return f"@reciprocals = private unnamed_addr constant [{SMALL_DIVISOR} x i64] [{', '.join(map(str, entries))}]"


def _divide_by_constant(writer: Writer, x: Value, most: int, divisor: int) -> Value:
    """Divide by multiplying with the reciprocal, rounded up. The error is too small to reach the next whole number."""
    shift = most.bit_length() + divisor.bit_length()
    reciprocal = ceil_div(1 << shift, divisor)
    product = writer.binary("mul", writer.resize(x, width_for(0, max(most * reciprocal, 1 << shift))), reciprocal)
    return writer.resize(writer.binary("lshr", product, shift), x.type.bits)


def _divide(writer: Writer, op: str, x: Value, y: Value) -> Value:
    """An integer division or remainder. Past 64 bits, each lane calls a function for it."""
    if x.type.bits <= 64:
        return writer.binary(op, x, y)
    # LLVM writes a division out in full above 128 bits. At 128 it calls a library that may be absent.
    wide = Type(f"i{max(x.type.bits, 192)}", 1)  # 192 is the next width after 128
    is_signed = op[0] == "s"
    half, extend = (2**63 - 1, "sext") if is_signed else (0, "zext")
    writer.declare(_WIDE_DIVISION.format(op=op, wide=wide, half=half, most=2**64 - 1 - is_signed, extend=extend))

    def call(lane: int) -> Value:
        a, b = (writer.resize(writer.lane(arg, lane), wide.bits, is_signed) for arg in (x, y))
        return writer.resize(writer.emit(wide, f"call {wide} @{op}.{wide}({a}, {b})"), x.type.bits)

    return writer.lane_by_lane(x.type, call)


# A range is often far wider than its numbers ever get, so this divides in 64 bits if both fit. Adding `half` turns that
# test into one unsigned comparison with `most`. The signed test leaves out -2**63, whose quotient by -1 would not fit.
_WIDE_DIVISION = """
define private {wide} @{op}.{wide}({wide} %x, {wide} %y) nounwind {{
%x.moved = add {wide} %x, {half}
%y.moved = add {wide} %y, {half}
%x.fits = icmp ule {wide} %x.moved, {most}
%y.fits = icmp ule {wide} %y.moved, {most}
%both.fit = and i1 %x.fits, %y.fits
br i1 %both.fit, label %quickly, label %slowly
quickly:
%x.short = trunc {wide} %x to i64
%y.short = trunc {wide} %y to i64
%short = {op} i64 %x.short, %y.short
%quick = {extend} i64 %short to {wide}
ret {wide} %quick
slowly:
%slow = call {wide} @{op}.{wide}.slowly({wide} %x, {wide} %y)
ret {wide} %slow
}}
define private {wide} @{op}.{wide}.slowly({wide} %x, {wide} %y) nounwind noinline optnone {{
%result = {op} {wide} %x, %y
ret {wide} %result
}}"""
