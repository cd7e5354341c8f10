"""The reader's layer for expressions. `evaluate` calls the method that is named after a node's class, such as `_BinOp`.

Each such method emits any statements that its node needs, and returns the node's value. The package's docstring lists
what a value may be.
"""

import ast
import inspect
from collections.abc import Callable
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import NamedTuple

from reroll.compiler.frontend.reading.source import local_names, tree_of
from reroll.compiler_hints import CONSTANT_FUNCTIONS
from reroll.port.program import (
    CALLER_LIST,
    GENERATOR,
    Expression,
    Function,
    ListArgument,
    Placeholder,
    Statement,
    Untranslatable,
    Variable,
    running_engine_code,
)
from reroll.port.reading.building import (
    alike,
    arithmetic,
    as_float,
    as_int,
    as_test,
    const,
    joined,
    lifted,
    make,
    negated,
    read,
    select,
)
from reroll.port.reading.builtins import BUILT_INS, BuiltIns
from reroll.port.reading.scope import merged
from reroll.port.reading.sequences import MAX_ITEMS, Items, Run, Slice
from reroll.port.real_division import real_quotient, real_remainder
from reroll.port.rewriting import outer_names
from reroll.port.templates import PRIME, as_written, assigned_in

_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "fdiv",
    ast.FloorDiv: "div",
    ast.Mod: "mod",
    ast.BitAnd: "and",
    ast.BitOr: "or",
    ast.BitXor: "xor",
    ast.LShift: "shl",
}
# For reals, `%` and `//` become calls of these Python functions, which are ported as any helper is.
_OF_REALS = {ast.Mod: real_remainder, ast.FloorDiv: real_quotient}
# `a > b` is read as `b < a`.
_COMPARISONS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "lt", ast.GtE: "le", ast.Eq: "eq", ast.NotEq: "ne"}


class Method(NamedTuple):
    """A bound method."""

    function: object
    owner: object


def _is_constant(value: object) -> bool:
    """Whether the value is known while porting, so that a pure function can be called on it now."""
    if isinstance(value, Expression):
        return value.is_const
    return not isinstance(value, Variable | Items | Method | Placeholder)


def quoted(node: ast.AST) -> str:
    """Return the start of the node's source, short enough for a message."""
    return f"`{as_written(node).splitlines()[0][:40]}`"


def _is_identity(function: Function) -> bool:
    """Whether the function only returns its argument, as a conversion does once the kinds have settled its tests."""
    statements = [each for each in function.body if not each.is_self_assignment]
    match statements:
        case [Statement("return", [Expression("variable", _, returned)])]:
            return returned is function.parameters[0]
    return False


class Expressions(BuiltIns):
    """Evaluates the nodes of expressions, including the calls of helper functions."""

    def evaluate(self, node: ast.expr) -> object:
        method = getattr(self, f"_{type(node).__name__}", None)
        if method is None:
            raise Untranslatable(f"it uses {quoted(node)}")
        value = lifted(method(node))
        return self.known.sharpened(value) if isinstance(value, Expression) else value

    def evaluate_all(self, nodes: list[ast.expr]) -> list[object]:
        """Evaluate operands in Python's order. A starred one gives its whole sequence."""
        operands = [node.value if isinstance(node, ast.Starred) else node for node in nodes]
        return self.in_order(partial(self.evaluate, operand) for operand in operands)

    def test(self, node: ast.expr) -> Expression:
        """Return the truth of a node, as `if` sees it."""
        if isinstance(node, ast.BoolOp):
            op = "all" if isinstance(node.op, ast.And) else "any"
            return self._chain(op, [partial(self.test, operand) for operand in node.values])
        value = self.evaluate(node)
        if isinstance(value, Variable | Items) or value is CALLER_LIST:
            value = self.length(value)
        return as_test(value) if isinstance(value, Expression) else const(bool(value))

    def _Constant(self, node: ast.Constant) -> object:
        return node.value

    def _Name(self, node: ast.Name) -> object:
        source = self.function.source
        if node.id in self.known.names:
            value = self.known.names[node.id]
            return read(value) if isinstance(value, Variable) and value.length is None else value
        # A local name is missing from `known` if paths disagreed on it (`merged`), or after `forget_names_of`.
        if node.id in local_names(tree_of(source)) or node.id.endswith(PRIME):
            name = node.id.rstrip(PRIME)
            raise Untranslatable(f"`{name}` changes its type, or is used after the list that it named was replaced")
        outer = outer_names(source)
        if node.id not in outer:
            raise Untranslatable(f"it uses `{node.id}`, which is not defined")
        self.translation.name_table(outer[node.id], node.id)
        return outer[node.id]

    def _Attribute(self, node: ast.Attribute) -> object:
        match node.value:
            case ast.Call(ast.Name("super"), []):
                defining_class = self._Name(ast.Name("__class__"))
                with running_engine_code():
                    return Method(getattr(super(defining_class, self.translation.engine), node.attr), GENERATOR)
        owner = self.evaluate(node.value)
        if owner is GENERATOR:
            return self._attribute_of_generator(node.attr)
        if isinstance(owner, Expression | Variable | Items):
            method = getattr(int if isinstance(owner, Expression) else list, node.attr, None)
            if method not in (int.bit_length, list.append) or isinstance(owner, Items):
                raise Untranslatable(f"it uses {quoted(node)}")
            return Method(method, owner)
        with running_engine_code():
            return getattr(owner, node.attr)

    def _attribute_of_generator(self, name: str) -> object:
        """Return a field, a property's value or a method. Any other attribute is taken to be a constant."""
        if field := self.translation.fields.get(name):
            self.function.uses_state = True
            return read(field) if field.length is None else field
        sample = self.translation.sample
        found = inspect.getattr_static(sample, name, None)
        if isinstance(found, property):
            return self._call(found.fget, [GENERATOR], {})
        with running_engine_code():
            value = getattr(sample, name)
        self.translation.name_table(value, name)
        return Method(found, GENERATOR) if isinstance(found, FunctionType) else value

    def _Lambda(self, node: ast.Lambda) -> FunctionType:
        """Make a lambda into a helper function. It may use the generator, but no other variable from outside."""
        source = self.function.source
        codes = [
            code
            for code in source.__code__.co_consts
            if isinstance(code, CodeType) and (code.co_name, code.co_firstlineno) == ("<lambda>", node.lineno)
        ]
        if len(codes) != 1 or node.args.defaults or any(node.args.kw_defaults):
            raise Untranslatable("it has two lambdas on one line, or one with a default")
        if any(self.known.names.get(name) is not GENERATOR for name in codes[0].co_freevars):
            raise Untranslatable("it has a lambda that uses a variable from outside")
        cells = tuple(CellType(GENERATOR) for _ in codes[0].co_freevars)
        made = FunctionType(codes[0], source.__globals__, f"{source.__name__}_helper", closure=cells)
        # Every reading must give the same function object, since `Translation` knows a helper by that.
        return self.translation.lambdas.setdefault(codes[0], made)

    def _Tuple(self, node: ast.Tuple | ast.List) -> Items:
        parts: list[object] = []
        for element, value in zip(node.elts, self.evaluate_all(node.elts), strict=True):
            if isinstance(element, ast.Starred):
                parts += self.items(value).parts
            else:
                parts.append(value)
        items = Items(tuple(parts), isinstance(node, ast.List))
        # An item may be read later, twice or never, but a draw must happen here and once.
        if any(isinstance(part, Expression) and part.acts for part in parts):
            kept = [self.kept(part) if isinstance(part, Expression) and part.acts else part for part in parts]
            return items._replace(parts=tuple(kept))
        return items

    _List = _Tuple

    def _Subscript(self, node: ast.Subscript) -> object:
        if isinstance(node.slice, ast.Slice):
            return self._slice_of(node.value, node.slice)
        sequence, index = self.evaluate_all([node.value, node.slice])
        return self.element(sequence, self.index_into(sequence, self._as_index(index)))

    def _slice_of(self, items: ast.expr, bounds: ast.Slice) -> object:
        ends = [end or ast.Constant(None) for end in (bounds.lower, bounds.upper)]
        sequence, *given, step = self.evaluate_all([items, *ends, bounds.step or ast.Constant(1)])
        start, stop = (None if end is None else self._as_index(end) for end in given)
        if self.constant(step) == 0:
            raise Untranslatable("it has a slice whose step is zero")
        return self.sliced(sequence, Slice(start, stop, self.constant(step)))

    def _as_index(self, value: object) -> Expression:
        """Return the value as a whole number. If it draws, it is stored first, so that it can be emitted twice."""
        index = as_int(self.number(value))
        if index.kind == "float":
            raise Untranslatable("it uses a real as an index")
        return self.kept(index) if index.acts else index

    def _UnaryOp(self, node: ast.UnaryOp) -> Expression:
        if isinstance(node.op, ast.Not):
            return negated(self.test(node.operand))
        x = as_int(self.number(self.evaluate(node.operand)))
        return x if isinstance(node.op, ast.UAdd) else make("neg" if isinstance(node.op, ast.USub) else "invert", x)

    def _BinOp(self, node: ast.BinOp) -> object:
        a, b = self.evaluate_all([node.left, node.right])
        if isinstance(a, Items) and isinstance(node.op, ast.Mult) and a.size == 1:  # as in `[0] * 16`
            return Items((Run(self.kept(self.number(self.singles(a)[0])), 0, self.constant(b)),), a.is_list)
        if isinstance(a, Items) and isinstance(node.op, ast.Mult):
            # The cap saves building a huge tuple. One past MAX_ITEMS is still too long for `new_array`, which refuses
            # it.
            return Items(a.parts * min(self.constant(b), MAX_ITEMS + 1), a.is_list)
        if isinstance(a, Items | Variable) and isinstance(node.op, ast.Add):
            return Items(self.items(a).parts + self.items(b).parts, True)
        a, b = self.number(a), self.number(b)
        if type(node.op) in _OF_REALS and "float" in (a.kind, b.kind) and not (a.is_const and b.is_const):
            return self._call(_OF_REALS[type(node.op)], [as_float(a), as_float(b)], {})
        if isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod):
            b = self.divisor(b)
        if isinstance(node.op, ast.LShift | ast.RShift):
            b = self.shift_count(b)
        if isinstance(node.op, ast.RShift):
            return self.shifted_right(a, b)
        if isinstance(node.op, ast.Pow):
            return self.power(a, b)
        if type(node.op) not in _OPERATORS:
            raise Untranslatable(f"it uses {quoted(node)}")
        return arithmetic(_OPERATORS[type(node.op)], a, b)

    def _Compare(self, node: ast.Compare) -> Expression:
        values = self.evaluate_all([node.left, node.comparators[0]])

        def link(number: int) -> Expression:
            """Return one comparison of the chain. Its right operand is evaluated only if the chain gets this far."""
            if number:
                values.append(self.evaluate(node.comparators[number]))
            a, b, op = values[number], values[number + 1], node.ops[number]
            if isinstance(op, ast.Is | ast.IsNot) and b is None:
                is_none = const(a is None)
                if isinstance(a, Expression) and a.op == "variable" and a.detail.is_optional:
                    is_none = Expression("is_nan", (a,), None, "bool", False, True)
                return is_none if isinstance(op, ast.Is) else negated(is_none)
            if type(op) not in _COMPARISONS:
                raise Untranslatable(f"it uses {quoted(node)}")
            a, b = self.number(a), self.number(b)
            later = node.comparators[number + 1 :]
            if later and (b.reads_memory or assigned_in(*later)):  # The next link needs the same value of b.
                a = self.kept(a) if a.reads_memory else a
                b = values[number + 1] = self.kept(b)
            if isinstance(op, ast.Gt | ast.GtE):
                a, b = b, a
            return make(_COMPARISONS[type(op)], a, b)

        return self._chain("all", [partial(link, number) for number in range(len(node.ops))])

    def _chain(self, op: str, tests: list[Callable[[], Expression]]) -> Expression:
        """Join tests by "all" or "any". Each is read only where those before it have left the answer open."""
        first = tests[0]()
        if len(tests) == 1:
            return first
        rest = partial(self._chain, op, tests[1:])
        if op == "all":
            either = self.number(self._either(first, rest, lambda: const(False)))
        else:
            either = self.number(self._either(first, lambda: const(True), rest))
        if either.op == "select" and either.args[0] is first:  # The rest needed no statements, so `&&` or `||` will do.
            _, if_true, if_false = either.args
            return joined(op, first, if_true if op == "all" else if_false)
        return either

    def _BoolOp(self, node: ast.BoolOp) -> object:
        """Return the value of `and` or `or`, which is one of the operands."""
        first = self.simple(self.number(self.evaluate(node.values[0])))
        others = node.values[1:]
        rest = partial(self.evaluate, ast.BoolOp(node.op, others) if len(others) > 1 else others[0])
        if isinstance(node.op, ast.And):
            return self._either(as_test(first), rest, lambda: first)
        return self._either(as_test(first), lambda: first, rest)

    def _IfExp(self, node: ast.IfExp) -> object:
        return self._either(
            self.test(node.test), partial(self.evaluate, node.body), partial(self.evaluate, node.orelse)
        )

    def _either(self, test: Expression, yes: Callable[[], object], no: Callable[[], object]) -> object:
        """Return the value of `yes()` if the test holds, and else that of `no()`. Only that branch runs in the port."""
        if test.is_const:
            return yes() if test.detail else no()
        before = self.known
        values, blocks, ends = [], [], []
        for branch, holds in ((yes, test), (no, negated(test))):
            with self.aside(before, holds) as block:
                values.append(self.number(branch()))
            blocks.append(block)
            ends.append(self.known)
        self.known = merged(ends) or before
        # If neither branch needed statements, a conditional expression will do. Otherwise an `if` assigns a variable.
        if not any(blocks):
            return select(test, *values)
        chosen = Variable("chosen", alike(*values)[0].kind)
        for block, value in zip(blocks, alike(*values), strict=True):
            with self.aside(self.known) as last:
                self.assign(chosen, value)
            block += last
        del self.known.ranges[read(chosen)]  # That is the range of the second branch alone.
        self.emit("if", test, blocks=tuple(blocks))
        return read(chosen)

    def _Call(self, node: ast.Call) -> object:
        function = self.evaluate(node.func)
        values = self.evaluate_all([*node.args, *(keyword.value for keyword in node.keywords)])
        args: list[object] = []
        for arg, value in zip(node.args, values, strict=False):
            args += self.singles(value) if isinstance(arg, ast.Starred) else [value]
        keywords = {}
        for keyword, value in zip(node.keywords, values[len(node.args) :], strict=True):
            if keyword.arg is None:
                raise Untranslatable(f"it uses {quoted(keyword)}")
            keywords[keyword.arg] = value
        if isinstance(function, Method):
            return self._call(function.function, [function.owner, *args], keywords)
        return self._call(function, args, keywords)

    def _call(self, function: object, args: list[object], keywords: dict[str, object]) -> object:
        """Return the value of a call whose arguments have been evaluated. A method's owner is the first of `args`.

        `append` and BUILT_INS are translated in place. A pure function of constants is run now, and any other Python
        function becomes a function of the port.
        """
        if not callable(function):
            raise Untranslatable("it calls something that is not a function")
        if function is list.append and len(args) == 2 and isinstance(args[0], Variable):
            self.append(args[0], self.number(args[1]))
            return None
        if function in BUILT_INS and not keywords:
            return self.built_in(function, args)
        owner = getattr(function, "__self__", None)
        if isinstance(owner, dict) and function in (owner.keys, owner.values, owner.items) and not args:
            return tuple(function())
        is_pure = function in (range, pow, *CONSTANT_FUNCTIONS) or getattr(function, "__module__", "") == "math"
        if is_pure and not keywords and all(map(_is_constant, args)):
            constants = [arg.detail if isinstance(arg, Expression) else arg for arg in args]
            with running_engine_code():
                return function(*constants)
        if function is range:
            raise Untranslatable("it makes a list whose length is not fixed")
        if not isinstance(function, FunctionType):
            raise Untranslatable(f"it calls {getattr(function, '__name__', 'an object')}")
        return self._call_helper(function, args, keywords)

    def _call_helper(self, function: FunctionType, args: list[object], keywords: dict[str, object]) -> object:
        """Return the value of a call of a Python function, which becomes a function of the port."""
        with running_engine_code():
            arguments = inspect.signature(function).bind(*args, **keywords).arguments
        for name, value in arguments.items():
            if isinstance(value, Items | Variable):
                array = self.array(value, name)
                arguments[name] = ListArgument(array, self.length(array))
        callee, passed = self.translation.called(function, arguments)
        self.function.uses_state |= callee.uses_state
        for field in callee.replaced_lists:
            self.note_replaced(field)
        return self.result_of(callee, passed)

    def result_of(self, callee: Function, passed: tuple[Expression, ...]) -> object:
        """Return the value of a call. One that returns a list or nothing is emitted as a statement."""
        # A Statement holds only Expressions, so a call that gives no number poses as a bool, which is never read.
        result = callee.result
        # A port returns a list by filling an array that its caller passes. If the list's length varies, that comes back
        # in a further array of one item.
        if result and result.length is not None:
            array = self.new_array(callee.source.__name__.strip("_"), result.length)
            array.like = result
            if callee.result_length:
                length_holder = self.new_array("returned_length", 1)
                length_holder.like = callee.result_length
                passed = (*passed, read(length_holder))
            self.emit("do", Expression("call", (*passed, read(array)), callee, "bool", False, True))
            if callee.result_length:
                self.count_length(array, read(length_holder, const(0)))
            return array
        if result is None:
            self.emit("do", Expression("call", passed, callee, "bool", False, True))
            return None
        if len(passed) == 1 and _is_identity(callee):
            return passed[0]
        return Expression("call", passed, callee, result.kind, *read(result).range)

    def note_replaced(self, field: Variable) -> None:
        """Note that a field of the state was assigned a whole new list."""
        self.function.replaced_lists.add(field)
        self.replaced_lists.append(field)
        self.forget_names_of(field)

    def forget_names_of(self, array: Variable) -> None:
        """Make the names of an array unusable, once the port's array no longer is the list that they mean in Python."""
        self.known.names = {name: value for name, value in self.known.names.items() if value is not array}
