"""Evaluating expressions, and assigning to targets. An expression whose class has no `_eval_` method is refused.

An `_eval_` method must evaluate the node's parts in Python's order, since any of them may draw. It leaves the meaning
of an operator or a container to `operations`, and may return a virtual value. `evaluate` gives each node a site of its
own, so a method needs `at` only where it does something several times for one node. See the rules in `core.machine`.

A *display* is a literal list, tuple, set or dict. One that holds only constants and is only read is made once, at
compile time, and shared by all seeds.
"""

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control import constant_comprehensions, variables
from reroll.compiler.frontend.core.cases import natively
from reroll.compiler.frontend.core.machine import PARTS_SEARCHED, Machine
from reroll.compiler.frontend.core.symbols import UNBOUND, Condition, Value, is_concrete
from reroll.compiler.frontend.core.values import Generating, LocalFunction, Record, Scope, class_of
from reroll.compiler.frontend.models import dict_models, iterator_models, sequence_models
from reroll.compiler.frontend.operations import (
    any_order,
    iteration,
    lists,
    objects,
    operators,
    records,
    subscripts,
    text,
)
from reroll.compiler.frontend.reading import generators, syntax
from reroll.compiler.frontend.reading.data_model import PLACEHOLDERS, is_immutable
from reroll.compiler.frontend.reading.source import OPERATORS, Definition, printed_places
from reroll.compiler.ir import witness
from reroll.compiler.ir.blocks import Question
from reroll.compiler.ir.node import Node

Result = TypeVar("Result")

_MAX_QUOTED = 40  # characters of a refused expression
_MAX_STORED_ONE_BY_ONE = 31  # items of a list display; a longer one is copied, which takes less code
_MAX_ADDED_ONE_BY_ONE = 2  # items of a constant set display; CPython makes a longer one from a frozenset
_IGNORING_ORDER = (sorted, sum, min, max, any, all)


class Evaluator(Machine):
    """Each `_eval_...` method evaluates the syntax node of that name."""

    @property
    def scope(self) -> Scope:
        assert self.frame.scope
        return self.frame.scope

    def evaluate(self, tree: ast.expr) -> Value:
        self.spend()
        if isinstance(tree, ast.Constant):
            return tree.value
        if isinstance(tree, ast.Name):
            return variables.read(self, tree.id, self.scope)
        method = getattr(self, "_eval_" + type(tree).__name__, None)
        if method is None:
            raise Unsupported(f"`{ast.unparse(tree)[:_MAX_QUOTED]}`", "say it with plain statements")
        outer, self.site = self.site, self.site.child(tree)
        value = method(tree)
        self.site = outer
        if isinstance(value, Node) and value.kind == "bool":
            self._note_question(value, tree)
        return value

    def _note_question(self, condition: Node, tree: ast.expr) -> None:
        """Keep the user's words for a condition, by which `explain` describes the stages that test it."""
        is_single = isinstance(tree, ast.Compare | ast.Call | ast.Attribute) and not condition.is_const
        if is_single and witness.is_users_file(self.scope.function.__code__.co_filename):
            self.analysis.questions.setdefault(condition, Question(self.place, syntax.text_of(tree)))

    def test(self, tree: ast.expr) -> Condition:
        """Evaluate an expression for its truth alone. `x and y` is a bool here, whatever x and y are."""
        if isinstance(tree, ast.BoolOp):
            return self._short_circuit(tree.op, tree.values, self.test, is_test=True)
        return self.at(tree, partial(operators.truth, self, self.evaluate(tree)))

    def bind(self, target: ast.expr, value: Value) -> None:
        """Assign the value to a target: a name, an attribute, an item, or a tuple or list of targets."""
        outer, self.site = self.site, self.site.child(target)
        if isinstance(target, ast.Name):
            variables.write(self, target.id, value, self.scope)
        elif isinstance(target, ast.Attribute):
            value = self.solid(value)
            objects.set_attribute(self, self.evaluate(target.value), target.attr, value)
        elif isinstance(target, ast.Subscript):
            value = self.solid(value)
            subscripts.set_item(self, self.evaluate(target.value), self.evaluate(target.slice), value)
        elif isinstance(target, ast.Starred):
            self.bind(target.value, value)
        else:
            assert isinstance(target, ast.Tuple | ast.List)
            for part, item in zip(target.elts, self._split(value, target.elts), strict=True):
                self.bind(part, item)
        self.site = outer

    def _split(self, value: Value, targets: list[ast.expr]) -> Sequence[Value]:
        """Return a value for each of the targets, of which one may have a `*`."""
        star = next((i for i, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        if star is None:
            return iteration.unpack(self, value, len(targets))
        after = len(targets) - star - 1
        head, middle, tail = self.call(sequence_models.split, value, star, after)
        return (*iteration.unpack(self, head, star), middle, *iteration.unpack(self, tail, after))

    def _eval_NamedExpr(self, tree: ast.NamedExpr) -> Value:
        value = self.solid(self.evaluate(tree.value))
        self.bind(tree.target, value)
        return value

    def _eval_UnaryOp(self, tree: ast.UnaryOp) -> Value:
        if isinstance(tree.op, ast.Not):
            return operators.negate(self, self.test(tree.operand))
        return operators.unary(self, OPERATORS[type(tree.op)], self.evaluate(tree.operand))

    def _eval_BinOp(self, tree: ast.BinOp) -> Value:
        left = self.evaluate(tree.left)
        return operators.binary(self, OPERATORS[type(tree.op)], left, self.evaluate(tree.right))

    def _eval_BoolOp(self, tree: ast.BoolOp) -> Value:
        return self._short_circuit(tree.op, tree.values, self.evaluate, is_test=False)

    def _short_circuit(
        self, op: ast.boolop, parts: list[ast.expr], evaluate: Callable[[ast.expr], Result], is_test: bool
    ) -> Result:
        """Evaluate the operands of `and` or `or` until one settles the result. `is_test` says that each is a bool."""
        settled = object()  # the target of each path on which an operand has settled the result
        is_or = isinstance(op, ast.Or)

        def each_in_turn() -> Result:
            for part in parts[:-1]:
                value = evaluate(part)
                condition = self.at(part, partial(operators.truth, self, value))
                # A bool that stops an `or` is True, and one that stops an `and` is False. As a constant it lets the
                # join tell which paths give which result.
                is_bool = is_test or value is condition
                stop = partial(self.jump, settled, is_or if is_bool else value)
                if is_or:
                    self.branch(condition, stop)
                else:
                    self.branch(condition, lambda: None, stop)
            return evaluate(parts[-1])

        return self.block(settled, each_in_turn)

    def _eval_Compare(self, tree: ast.Compare) -> Value:
        def rest(left: Value, position: int) -> Value:
            """Evaluate a chain such as `a < b < c` from the comparison at this position on."""
            op, comparator = tree.ops[position], tree.comparators[position]
            right = self.evaluate(comparator)
            result = self.at(position, partial(self._compare, op, left, right))
            if position + 1 == len(tree.ops):
                return result
            condition = operators.truth(self, result)
            following = partial(rest, right, position + 1)
            return self.branch(condition, following, lambda: False if result is condition else result)

        asked = syntax.sole_argument(tree.left, "type")
        # For `type(x) is C`, split a union x by its members, so that each side of a later branch knows the class.
        if asked and len(tree.ops) == 1 and self.evaluate(ast.Name("type")) is type:
            value, cls = self.evaluate(asked), self.evaluate(tree.comparators[0])
            return self.spread(value, lambda member: self._compare(tree.ops[0], objects.type_of(self, member), cls))
        return rest(self.evaluate(tree.left), 0)

    def _compare(self, op: ast.cmpop, left: Value, right: Value) -> Value:
        left, right = self.refined(left), self.refined(right)
        if isinstance(op, ast.Is | ast.IsNot):
            result = operators.identical(self, left, right)
        elif isinstance(op, ast.In | ast.NotIn):
            result = subscripts.contains(self, right, left)
        else:
            return operators.compare(self, OPERATORS[type(op)], left, right)
        return operators.negate(self, result) if isinstance(op, ast.IsNot | ast.NotIn) else result

    def _eval_IfExp(self, tree: ast.IfExp) -> Value:
        return self.branch(self.test(tree.test), partial(self.evaluate, tree.body), partial(self.evaluate, tree.orelse))

    def _eval_Attribute(self, tree: ast.Attribute) -> Value:
        return objects.get_attribute(self, self.evaluate(tree.value), tree.attr)

    def _eval_Subscript(self, tree: ast.Subscript) -> Value:
        container = self.evaluate(tree.value)
        return subscripts.get_item(self, container, self.evaluate(tree.slice))

    def _eval_Slice(self, tree: ast.Slice) -> Value:
        return slice(*(self.evaluate(end) if end else None for end in (tree.lower, tree.upper, tree.step)))

    def _pieces(self, trees: Sequence[ast.expr]) -> list[Value]:
        """Evaluate the items of a display or a call, in pieces that are to be chained.

        A plain item gives a tuple of one. A `*` gives a tuple too if its length is always the same, and otherwise a
        list.
        """
        pieces: list[Value] = []

        for tree in trees:
            if isinstance(tree, ast.Starred):
                items = self.at(tree, partial(iteration.unpack_all, self, self.evaluate(tree.value)))
                pieces.append(items if isinstance(items, tuple) else self.at(tree, partial(self.call, list, items)))
            elif isinstance(item := self.evaluate(tree), PLACEHOLDERS):
                raise Unsupported("a Placeholder inside the filter", "use a lambda")
            else:
                pieces.append((item,))
        return pieces

    def _chained(self, pieces: list[Value]) -> tuple[Value, ...] | None:
        """Return the items of all the pieces, or None unless each piece is a Python tuple."""
        items: list[Value] = []
        for piece in pieces:
            if not isinstance(piece, tuple):
                return None
            items += piece
        return tuple(map(self.solid, items) if len(items) > PARTS_SEARCHED else items)

    def _items(self, trees: Sequence[ast.expr]) -> Value:
        """Return the items of a display: a Python tuple if their number is always the same, and otherwise a list."""
        pieces = self._pieces(trees)
        if (items := self._chained(pieces)) is not None:
            return self.solid(items)
        return self.call(sequence_models.chained, self.solid(tuple(pieces)))

    def _is_shared(self, tree: ast.expr, items: Value) -> bool:
        """Whether the display can be made once for all seeds."""
        return is_concrete(items) and tree in syntax.read_only_displays(self.scope.tree) and is_immutable(items)

    def _eval_Tuple(self, tree: ast.Tuple) -> Value:
        return iteration.to_tuple(self, self._items(tree.elts))

    def _eval_List(self, tree: ast.List) -> Value:
        items = self._items(tree.elts)
        if self._is_shared(tree, items):
            return natively(self, list, items)
        if is_concrete(items) and (result := constant_comprehensions.listed(self, self.scope, tree)) is not UNBOUND:
            return result
        if isinstance(items, tuple) and len(items) <= _MAX_STORED_ONE_BY_ONE:
            return lists.new_list(self, items)
        return self.call(list, items)

    def _eval_Set(self, tree: ast.Set) -> Value:
        items = self._items(tree.elts)
        if self._is_shared(tree, items):
            return natively(self, frozenset, items)
        if isinstance(items, tuple) and is_concrete(items) and len(items) > _MAX_ADDED_ONE_BY_ONE:
            return self.call(set, natively(self, frozenset, items) if is_immutable(items) else items)
        return self.call(set, items)

    def _eval_Dict(self, tree: ast.Dict) -> Value:
        entries = list(zip(tree.keys, tree.values, strict=True))
        if None in tree.keys:  # that stands for a `**`
            table = self.call(dict)
            for key, value in entries:
                more = self.evaluate(value) if key is None else (self._pair(key, value),)
                self.at(value, partial(self.call, dict_models.Dict.update, table, more))
            return table
        evaluated = [(self.evaluate(key), self.evaluate(value)) for key, value in entries if key]
        pairs = tuple((self.solid(key), self.solid(value)) for key, value in evaluated)
        if self._is_shared(tree, pairs):
            return natively(self, dict, pairs)
        return self.make_dict(pairs)

    def _pair(self, key: ast.expr, value: ast.expr) -> tuple[Value, Value]:
        return self.evaluate(key), self.solid(self.evaluate(value))

    def make_dict(self, pairs: Sequence[tuple[Value, Value]], are_keywords: bool = False) -> Value:
        keys = tuple(key for key, _ in pairs)
        values = tuple(value for _, value in pairs)
        may_be_record = are_keywords or records.looks_like_one(self, keys, values)
        if may_be_record and (record := records.make(self, keys, values)):
            return record
        return self.call(dict_models.make, pairs)

    def _eval_JoinedStr(self, tree: ast.JoinedStr) -> Value:
        return text.concatenate(self, [self.evaluate(part) for part in tree.values])

    def _eval_FormattedValue(self, tree: ast.FormattedValue) -> Value:
        value = self.evaluate(tree.value)
        spec = self.evaluate(tree.format_spec) if tree.format_spec else ""
        if tree.conversion >= 0:
            value = text.convert(self, chr(tree.conversion), value)
        return text.format_value(self, value, spec)

    def _eval_Call(self, tree: ast.Call) -> Value:
        """Evaluate a call. A few forms are known by their syntax. Any other goes to `Interpreter.call`."""
        for as_constant in (constant_comprehensions.reduced, constant_comprehensions.listed):
            if (result := as_constant(self, self.scope, tree)) is not UNBOUND:
                return result
        function = self.evaluate(tree.func)
        # `float(f"{x:.3f}")` is `round(float(x), 3)`, which needs no text.
        if function is float and len(tree.args) == 1 and (rounding := printed_places(tree.args[0])):
            printed, places = rounding
            number = self.evaluate(printed)
            self.spread(number, lambda member: self.require(class_of(member) in (int, float, bool)))
            return self.call(round, self.call(float, number), places)
        if function is super and not tree.args:  # as in CPython, this is `super(__class__, self)`
            owner, receiver = ast.Name("__class__"), ast.Name(self.scope.tree.args.args[0].arg)
            return Record(super, (self.evaluate(owner), self.evaluate(receiver)))
        sole = tree.args[0] if len(tree.args) == 1 and not tree.keywords else None
        if function is zip and isinstance(sole, ast.Starred):  # `zip(*rows)`, for any number of rows
            return self.call(iterator_models.transposed, self.evaluate(sole.value))
        pieces = self._pieces(tree.args)
        if (args := self._chained(pieces)) is not None:
            if isinstance(sole, ast.ListComp) and any(function is each for each in _IGNORING_ORDER):
                any_order.note_sorted(self, args[0])  # nothing else sees the new list, so its order is of no account
            return self.call(function, *args, **self._keywords(tree.keywords))
        arguments = self.call(sequence_models.chained, self.solid(tuple(pieces)))
        return self.call_with_list(self.solid(function), arguments, self._keywords(tree.keywords))

    def call_with_list(self, function: Value, arguments: Value, keywords: dict[str, Value]) -> Value:
        """Call a function with a number of positional arguments that depends on the seed."""
        raise NotImplementedError

    def _keywords(self, trees: list[ast.keyword]) -> dict[str, Value]:
        keywords: dict[str, Value] = {}
        for tree in trees:
            value = self.evaluate(tree.value)
            if tree.arg:
                given = {tree.arg: value}
            elif self.scope.is_model:  # a model's own `**named` holds pairs
                assert isinstance(value, tuple | dict)
                given = dict(value)
            elif (names := self._constant_keys(value)) is not None:
                given = {name: subscripts.get_item(self, value, name) for name in names}
            else:
                raise Unsupported("** on a dict whose keys vary", "pass each argument by its name")
            self.require(not keywords.keys() & given.keys(), what="TypeError")
            keywords.update(given)
        return keywords

    def _constant_keys(self, mapping: Value) -> Iterable[str] | None:
        """Return the mapping's keys, or None if they may differ from seed to seed."""
        if type(mapping) is dict:
            return mapping
        return records.keys_of(mapping) if records.is_record(mapping) else None

    def _eval_Lambda(self, tree: Definition) -> LocalFunction:
        defaults = self.solid_parts(tuple(map(self.evaluate, tree.args.defaults)))
        named = self.solid_parts(tuple(self.evaluate(each) if each else UNBOUND for each in tree.args.kw_defaults))
        return LocalFunction(tree, self.scope, defaults, named)

    def _eval_GeneratorExp(self, tree: ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp) -> Generating:
        function = LocalFunction(generators.comprehension(tree), self.scope)
        items = self.evaluate(tree.generators[0].iter)
        if isinstance(tree, ast.GeneratorExp) and not self.scope.is_model:  # Python calls `iter` at once
            items = self.call(iterator_models.started, items)
        return Generating(function, {generators.FIRST_ITERABLE: items})

    def _eval_Delegation(self, tree: generators.Delegation | ast.YieldFrom) -> Value:
        items = self.evaluate(tree.value)
        return items if self.scope.is_model else self.call(iterator_models.delegated, items)

    def _eval_ListComp(self, tree: ast.ListComp) -> Value:
        if (result := constant_comprehensions.listed(self, self.scope, tree)) is not UNBOUND:
            return result
        if narrowed := constant_comprehensions.narrowed(self, self.scope, tree):
            rest, items = narrowed
            function = LocalFunction(generators.comprehension(rest), self.scope)
            return iteration.to_list(self, Generating(function, {generators.FIRST_ITERABLE: items}))
        return iteration.to_list(self, self._eval_GeneratorExp(tree))

    def _eval_SetComp(self, tree: ast.SetComp) -> Value:
        return self.call(set, self._eval_GeneratorExp(tree))

    def _eval_DictComp(self, tree: ast.DictComp) -> Value:
        return self.call(dict_models.make, self._eval_GeneratorExp(tree))
