"""Rewrites ordinary Python into the small subset that `reading` translates. This is known as desugaring.

The subset has numbers, lists, `if`, `while`, and `for` over a range or a list. It also has `Block`, an expression that
runs some statements before it gives its value. So `sum(self.draw() for _ in range(3))` becomes the block

    total = 0
    for _ in range(3):
        total += self.draw()

whose value is `total`. The block stands where the call stood, which keeps Python's order of evaluation and its short
circuits. That matters because operands draw. A form that is not recognised is left alone, for the reader to refuse.

Each rule fills in a template of Python source, whose names in capitals are holes (see `templates`).
A temporary variable gets primes after its name, as in `total'`, so that it cannot clash with a name of the user's.

To support another built-in function, add a case to `_Rewriter.built_in`, or for a method to `visit_Call`.
A rule must keep to these:

- A piece is copied into each hole of its name, and so runs once for each. Pass one that may draw through `saved`.
- A rule's output is not rewritten again, so it must be in the subset. Call `for_loop`, `power` and the like for that.
- Kinds are not known yet. A template may test them with `isinstance`, which the reader settles while porting.
"""

import ast
import builtins
import copy
import sys
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from types import FunctionType
from typing import NamedTuple

from reroll.compiler.frontend.reading.source import local_names, tree_of
from reroll.port.program import Untranslatable
from reroll.port.templates import (
    INDEX_HOLE,
    PRIME,
    Block,
    Piece,
    Substitution,
    assigned_in,
    block_of,
    expression_from,
    is_plain,
    may_have_effects,
    statements_from,
)

APPENDS_IN_LOOP = "it appends to a list in a loop over that list"
MAX_EXPONENT = 64  # A higher power of any whole number but 0, 1 and -1 has over 64 bits.

# Since Python 3.12, `sum` keeps the rounding errors of reals and adds them at the end (Neumaier's summation). It starts
# doing so once the total is a real. Since 3.14 it also keeps the error of a whole number that is added to a real.
# BEFORE copies TOTAL, because the reader bounds a whole total only if the loop does nothing with it but `+=`.
_COMPENSATED_ADDITION = """
ITEM = ELEMENT
if isinstance(START + ITEM, float):
    if IS_REAL and (isinstance(ITEM, float) or COMPENSATES_WHOLES):
        if abs(BEFORE) >= abs(ITEM):
            ERROR += BEFORE - (BEFORE + ITEM) + ITEM
        else:
            ERROR += ITEM - (BEFORE + ITEM) + BEFORE
    IS_REAL = True
    BEFORE += ITEM
TOTAL += ITEM
"""
_INSERTION_SORT = """
for END in range(1, len(ITEMS)):
    for PLACE in range(END, 0, -1):
        if not (ITEMS[PLACE - 1] < ITEMS[PLACE] if REVERSE else ITEMS[PLACE] < ITEMS[PLACE - 1]):
            break
        ITEMS[PLACE - 1], ITEMS[PLACE] = ITEMS[PLACE], ITEMS[PLACE - 1]
"""


@lru_cache(maxsize=1024)
def rewritten(function: FunctionType) -> list[ast.stmt]:
    """Return the function's body in the reader's subset. The result is shared, so callers must not change it."""
    tree = tree_of(function)
    body: list[ast.stmt] = tree.body if isinstance(tree, ast.FunctionDef) else [ast.Return(tree.body)]
    module = ast.Module(copy.deepcopy(body), [])
    _Rewriter(function).visit(module)
    return module.body


def outer_names(function: FunctionType) -> Mapping[str, object]:
    """Return what a name means in the function if it is not a local variable."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    enclosing = dict(zip(function.__code__.co_freevars, cells, strict=True))
    return ChainMap(enclosing, function.__globals__, vars(builtins))


_Scoring = Callable[[ast.expr], ast.expr]  # From the syntax of an item, makes the syntax of its key.


class _Indexed(NamedTuple):
    """An iterable that is read by index. Once `setup` has run, it has `length` items, and `item` reads item INDEX.

    For `reversed(xs)`, `setup` saves xs and its count, and `item` is `xs[count - 1 - INDEX]`. The user of `item` fills
    INDEX_HOLE. The `length` of an empty range may be negative.
    """

    setup: list[ast.stmt]
    length: ast.expr
    item: ast.expr


class _Rewriter(ast.NodeTransformer):
    """Holds the rules. A node's children are rewritten before the node is."""

    def __init__(self, function: FunctionType) -> None:
        self.local_names = local_names(tree_of(function))
        self.outer_names = outer_names(function)
        self.name_counts = Counter[str]()
        self.read_outside_loops = _names_read_outside_their_loops(tree_of(function))

    def temporary(self, name: str) -> ast.Name:
        name = name.rstrip(PRIME)
        self.name_counts[name] += 1
        return ast.Name(name + PRIME * self.name_counts[name], ast.Load())

    def saved(self, value: ast.expr, name: str, setup: list[ast.stmt]) -> ast.expr:
        """Append to `setup` an assignment that evaluates the value once, and return what reads the value back."""
        if isinstance(value, ast.Constant):
            return value
        variable = self.temporary(name)
        setup += statements_from("VARIABLE = VALUE", VARIABLE=variable, VALUE=value)
        return variable

    def known_value(self, node: ast.expr) -> object:
        """Return the value of a literal or of a name from outside the function, and otherwise None."""
        if isinstance(node, ast.Name) and node.id not in self.local_names:
            return self.outer_names.get(node.id)
        return node.value if isinstance(node, ast.Constant) else None

    def called_built_in(self, node: ast.expr) -> str:
        """Return the name of the built-in function that the node calls, or "" if the node is anything else."""
        if not isinstance(node, ast.Call) or any(isinstance(arg, ast.Starred) for arg in node.args):
            return ""
        function = self.known_value(node.func)
        name = getattr(function, "__name__", "")
        return name if function is not None and getattr(builtins, name, None) is function else ""

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        """Rewrite a node. A block remembers what the user wrote, so that messages can quote it."""
        original = copy.deepcopy(node) if isinstance(node, ast.Call | ast.ListComp | ast.Compare) else None
        result: ast.AST | list[ast.stmt] = super().visit(node)
        if isinstance(result, Block):
            result.original = original
        return result

    # Loops

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        self.generic_visit(node)
        if isinstance(node.target, ast.Name) and node.target.id in self.read_outside_loops:
            # A port's counter ends with its loop, so the variable gets a copy of it.
            counter = self.temporary("counter")
            node.body = statements_from("TARGET = COUNTER\nBODY", TARGET=node.target, COUNTER=counter, BODY=node.body)
            node.target = counter
        return self.without_else(node)

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        self.generic_visit(node)
        return self.without_else(node)

    def without_else(self, loop: ast.For | ast.While) -> list[ast.stmt]:
        """Rewrite a loop. Its `else` becomes an `if` on a flag, which each `break` clears."""
        otherwise, loop.orelse = loop.orelse, []
        is_unbroken = self.temporary("is_unbroken")
        if otherwise:
            loop.body = _before_each_break(loop.body, statements_from("FLAG = False", FLAG=is_unbroken))
        statements: list[ast.stmt] = [loop]
        if isinstance(loop, ast.For):
            statements = self.for_loop(loop.target, loop.iter, loop.body)
        if not otherwise:
            return statements
        return statements_from("FLAG = True\nLOOP\nif FLAG: ELSE", FLAG=is_unbroken, LOOP=statements, ELSE=otherwise)

    def for_loop(self, target: ast.expr, iterable: ast.expr, body: list[ast.stmt]) -> list[ast.stmt]:
        """Write a `for`. One over `enumerate`, `zip` or `reversed` becomes a loop over indexes."""
        match self.called_built_in(iterable), iterable:
            case "reversed", ast.Call(args=[ast.Call(args=[_] | [_, _]) as inner]) if (
                self.called_built_in(inner) == "range"
            ):
                setup: list[ast.stmt] = []
                # `reversed(range(a, b))` is `range(b - 1, a - 1, -1)`, which needs no index.
                start, stop, _ = self.range_arguments(inner, setup)
                downward = expression_from("range(STOP - 1, START - 1, -1)", START=start, STOP=stop)
                return setup + self.for_loop(target, downward, body)
            case "enumerate" | "zip" | "reversed", _ if indexed := self.indexed(iterable):
                # Python would go on into the new items, but the loop that is written here counts the items first.
                if _appended_to(body) & {part.id for part in ast.walk(iterable) if isinstance(part, ast.Name)}:
                    raise Untranslatable(APPENDS_IN_LOOP)
                index = self.temporary("index")
                return statements_from(
                    "SETUP\nfor INDEX in range(COUNT):\n    TARGET = ITEM\n    BODY",
                    SETUP=indexed.setup,
                    INDEX=index,
                    COUNT=indexed.length,
                    TARGET=target,
                    ITEM=Substitution({INDEX_HOLE: index}).visit(indexed.item),
                    BODY=body,
                )
            case _, ast.GeneratorExp(element, [_]):  # With one loop, a `break` in the body still leaves it all.
                inner_body = statements_from("TARGET = ITEM\nBODY", TARGET=target, ITEM=element, BODY=body)
                return self.loops_of(iterable, inner_body)
        return statements_from("for TARGET in ITERABLE: BODY", TARGET=target, ITERABLE=iterable, BODY=body)

    def range_arguments(self, call: ast.Call, setup: list[ast.stmt]) -> tuple[ast.expr, ast.expr, ast.expr]:
        """Return the start, stop and step of a call of `range`, which are saved by statements appended to `setup`."""
        given = call.args if len(call.args) > 1 else [ast.Constant(0), *call.args]
        start, stop, step = [*given, ast.Constant(1)][:3]
        return self.saved(start, "start", setup), self.saved(stop, "stop", setup), self.saved(step, "step", setup)

    def indexed(self, iterable: ast.expr) -> _Indexed | None:
        """Describe an iterable by its count and its item at an index. Return None for a call of an unknown form."""
        name, setup = self.called_built_in(iterable), list[ast.stmt]()
        if isinstance(iterable, ast.GeneratorExp):
            return self.indexed_generator(iterable)
        if not isinstance(iterable, ast.Call) or name not in ("range", "enumerate", "zip", "reversed"):
            items = self.saved(expression_from("as_sequence(ITEMS)", ITEMS=iterable), "items", setup)
            return _Indexed(
                setup, expression_from("len(ITEMS)", ITEMS=items), expression_from("ITEMS[INDEX]", ITEMS=items)
            )
        if name == "range" and 1 <= len(iterable.args) <= 3:
            start, stop, step = self.range_arguments(iterable, setup)
            ends = {"START": start, "STOP": stop, "STEP": step}
            rounded_up = "(STOP - START + STEP - 1) // STEP if STEP > 0 else (START - STOP - STEP - 1) // -STEP"
            return _Indexed(setup, expression_from(rounded_up, **ends), expression_from("START + INDEX * STEP", **ends))
        if name == "zip":
            return self.zipped(iterable)
        if not iterable.args or not (inner := self.indexed(iterable.args[0])):
            return None
        others = [*iterable.args[1:], *(keyword.value for keyword in iterable.keywords)]
        if name == "enumerate" and len(others) <= 1:
            first = self.saved(others[0] if others else ast.Constant(0), "first", inner.setup)
            return inner._replace(item=expression_from("FIRST + INDEX, ITEM", FIRST=first, ITEM=inner.item))
        if name == "reversed" and not others:
            count = self.saved(inner.length, "count", inner.setup)
            mirrored = Substitution({INDEX_HOLE: expression_from("COUNT - 1 - INDEX", COUNT=count)})
            return _Indexed(inner.setup, count, mirrored.visit(inner.item))
        return None

    def indexed_generator(self, generator: ast.GeneratorExp) -> _Indexed | None:
        """Describe a generator. Each item is computed only when it is read, so that it draws when Python's does."""
        clause, *others = generator.generators
        if others or clause.ifs:
            raise Untranslatable("it gives `enumerate` or `zip` a generator with an `if` or two loops; make it a list")
        if not (inner := self.indexed(clause.iter)):
            return None
        binding = statements_from("TARGET = ITEM", TARGET=clause.target, ITEM=inner.item)
        return inner._replace(item=block_of(binding, generator.elt))

    def zipped(self, call: ast.Call) -> _Indexed | None:
        """Describe a `zip`, which is as long as its shortest argument. Return None if one cannot be indexed."""
        columns = [column for arg in call.args if (column := self.indexed(arg))]
        if not columns or len(columns) < len(call.args):
            return None
        # When a later column ends, Python has already computed one more item of each column before it.
        if any(may_have_effects(column.item) for column in columns[:-1]):
            raise Untranslatable("it gives `zip` a generator or `map` before its last argument; make that a list")
        setup = [statement for column in columns for statement in column.setup]
        count = columns[0].length
        for column in columns[1:]:
            for keyword in call.keywords:  # The only keyword is `strict`.
                check = "if STRICT and A != B: raise ValueError('the lengths in zip() differ')"
                setup += statements_from(check, STRICT=keyword.value, A=count, B=column.length)
            count = expression_from("min(A, B)", A=count, B=column.length)
        return _Indexed(setup, count, ast.Tuple([column.item for column in columns], ast.Load()))

    # Comprehensions

    def visit_GeneratorExp(self, node: ast.GeneratorExp | ast.ListComp) -> ast.AST:
        """Rename the comprehension's variables to temporaries, since they are not the function's variables."""
        renaming: dict[str, Piece] = {}
        for clause in node.generators:
            clause.iter = Substitution(renaming).visit(clause.iter)
            for part in ast.walk(clause.target):
                if isinstance(part, ast.Name) and part.id not in renaming:
                    renaming[part.id] = self.temporary(part.id)
            clause.target = Substitution(renaming).visit(clause.target)
            clause.ifs = [Substitution(renaming).visit(condition) for condition in clause.ifs]
        node.elt = Substitution(renaming).visit(node.elt)
        return self.generic_visit(node)

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        self.visit_GeneratorExp(node)
        return self.as_list(ast.GeneratorExp(node.elt, node.generators))

    def as_generator(self, iterable: ast.expr) -> ast.GeneratorExp:
        if isinstance(iterable, ast.GeneratorExp):
            return iterable
        return self.over_items(iterable)

    def over_items(self, iterable: ast.expr) -> ast.GeneratorExp:
        """Return `(item for item in iterable)`."""
        item = self.temporary("item")
        return ast.GeneratorExp(item, [ast.comprehension(ast.Name(item.id, ast.Store()), iterable, [], 0)])

    def loops_of(
        self, generator: ast.GeneratorExp, body: list[ast.stmt], stop: ast.expr | None = None
    ) -> list[ast.stmt]:
        """Put the body inside the generator's loops and conditions. All the loops end once `stop` is true."""
        for clause in reversed(generator.generators):
            for condition in reversed(clause.ifs):
                body = statements_from("if CONDITION: BODY", CONDITION=condition, BODY=body)
            if stop:
                body = statements_from("BODY\nif STOP: break", BODY=body, STOP=stop)
            body = self.for_loop(clause.target, clause.iter, body)
        return body

    def as_list(self, iterable: ast.expr) -> Block:
        generator, made = self.as_generator(iterable), self.temporary("made")
        loops = self.loops_of(generator, statements_from("MADE.append(ELEMENT)", MADE=made, ELEMENT=generator.elt))
        return block_of(statements_from("MADE = []\nLOOPS", MADE=made, LOOPS=loops), made)

    # Calls

    def visit_Lambda(self, node: ast.Lambda) -> ast.Lambda:
        """Leave a lambda alone. The reader reads it as a function of its own."""
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = self.called_built_in(node)
        if name in ("sum", "min", "max") and not any(keyword.arg == "key" for keyword in node.keywords):
            match node.args:
                case [ast.ListComp(element, clauses), *others] if name == "sum" or not others:
                    # These read every item in order, so the list need not be stored.
                    node.args[0] = ast.GeneratorExp(element, clauses)
        self.generic_visit(node)
        keywords = {keyword.arg: keyword.value for keyword in node.keywords}
        match node:
            case ast.Call(ast.Attribute(ast.Name("self") | ast.Call(ast.Name("super")))):
                return node  # The engine may have a `count` or a `sort` of its own.
            case ast.Call(ast.Attribute(number, "bit_count"), [], []):
                return self.bit_count(number)
            case ast.Call(ast.Attribute(ast.Call(args=[number]) as text, "count"), [ast.Constant("1")], []) if (
                self.called_built_in(text) == "bin"
            ):
                return self.bit_count(number)
            case ast.Call(ast.Attribute(items, "count" | "index" as method), [sought], []):
                return self.count_or_index(method, items, sought)
            case ast.Call(ast.Attribute(table, "get"), [key, default], []):
                return self.look_up(table, key, default)
            case ast.Call(ast.Attribute(items, "sort"), [], [] | [ast.keyword("reverse")]):
                setup: list[ast.stmt] = []
                items = self.saved(items, "items", setup)
                reverse = self.saved(keywords.get("reverse", ast.Constant(False)), "reverse", setup)
                return block_of(setup + self.insertion_sort(items, reverse), ast.Constant(None))
        return self.built_in(name, node.args, keywords) or node

    def built_in(self, name: str, args: list[ast.expr], keywords: dict[str | None, ast.expr]) -> ast.expr | None:
        """Rewrite a call of a built-in function. Return None to leave it as it is."""
        match name, args, list(keywords):
            case "divmod", [dividend, divisor], []:
                setup: list[ast.stmt] = []
                dividend = self.saved(dividend, "dividend", setup)
                divisor = self.saved(divisor, "divisor", setup)
                return block_of(setup, expression_from("A // B, A % B", A=dividend, B=divisor))
            case "pow", [base, exponent], []:
                return self.power(ast.BinOp(base, ast.Pow(), exponent))
            case "pow", [base, exponent, modulus], [] if self.small_exponent(exponent):
                return ast.BinOp(self.power(ast.BinOp(base, ast.Pow(), exponent)), ast.Mod(), modulus)
            case "map", [function, iterable], []:
                generator = self.over_items(iterable)
                generator.elt = self.applied(function, generator.elt)
                return generator
            case "any" | "all", [iterable], []:
                return self.search(self.as_generator(iterable), wanted=name == "any")
            case "next", [ast.GeneratorExp() as generator], []:
                return self.first(generator, None)
            case "next", [ast.GeneratorExp() as generator, default], [] if is_plain(default):
                return self.first(generator, default)
            case "list" | "tuple", [iterable], [] if self.is_iterator(iterable):
                return self.as_list(iterable)
        # Python evaluates a further argument before it reads the items, and a plain one cannot tell the difference.
        if not all(is_plain(value) for keyword, value in keywords.items() if keyword != "key"):
            return None
        match name, args, sorted(map(str, keywords)):
            case "sum", [iterable], [] | ["start"]:
                return self.total(self.as_generator(iterable), keywords.get("start", ast.Constant(0)))
            case "sum", [iterable, start], [] if is_plain(start):
                return self.total(self.as_generator(iterable), start)
            case "sorted", [iterable], [] | ["reverse"]:
                made = self.as_list(iterable)
                made.body += self.insertion_sort(made.value, keywords.get("reverse", ast.Constant(False)))
                return made
            case "min" | "max", [iterable], ["key"] if self.has_fixed_rows(iterable, keywords["key"]):
                return self.extreme_row(name, iterable, keywords["key"])
            case "min" | "max", [iterable], [] | ["default"] | ["key"] | ["default", "key"]:
                score = partial(self.applied, keywords["key"]) if "key" in keywords else None
                return self.extreme(name, self.as_generator(iterable), score, keywords.get("default"))
            case "min" | "max", [_, _, *_], ["key"]:
                score = partial(self.applied, keywords["key"])
                return self.extreme(name, self.as_generator(ast.Tuple(args, ast.Load())), score, None)
        return None

    def is_iterator(self, node: ast.expr) -> bool:
        return isinstance(node, ast.GeneratorExp) or self.called_built_in(node) in ("range", "reversed")

    def search(self, generator: ast.GeneratorExp, wanted: bool) -> Block:
        """Rewrite `any`, which looks for a true item, or `all`, which looks for a false one."""
        found = self.temporary("is_found")
        test = generator.elt if wanted else ast.UnaryOp(ast.Not(), generator.elt)
        loops = self.loops_of(generator, statements_from("if TEST: FOUND = True", TEST=test, FOUND=found), stop=found)
        answer = found if wanted else ast.UnaryOp(ast.Not(), found)
        return block_of(statements_from("FOUND = False\nLOOPS", FOUND=found, LOOPS=loops), answer)

    def first(self, generator: ast.GeneratorExp, default: ast.expr | None) -> Block:
        """Rewrite `next` of a new generator. Without a default, the port fails if there is no item."""
        found, item = self.temporary("is_found"), self.temporary("first")
        body = statements_from("ITEM = ELEMENT\nFOUND = True", ITEM=item, ELEMENT=generator.elt, FOUND=found)
        template = "FOUND = False\nITEM = DEFAULT\nLOOPS"
        if not default:
            template += "\nif not FOUND: raise ValueError('there is no such item')"
        loops = self.loops_of(generator, body, stop=found)
        statements = statements_from(template, FOUND=found, ITEM=item, DEFAULT=default or ast.Constant(0), LOOPS=loops)
        return block_of(statements, item)

    def look_up(self, table: ast.expr, key: ast.expr, default: ast.expr) -> Block:
        """Rewrite `table.get(key, default)`. Python evaluates the default even if the dict has the key."""
        setup: list[ast.stmt] = []
        table, key = self.saved(table, "table", setup), self.saved(key, "key", setup)
        names = {"TABLE": table, "KEY": key, "DEFAULT": self.saved(default, "default", setup)}
        has_key = self.membership(key, table)
        return block_of(setup, expression_from("TABLE[KEY] if HAS_KEY else DEFAULT", HAS_KEY=has_key, **names))

    def count_or_index(self, method: str, items: ast.expr, sought: ast.expr) -> Block:
        """Rewrite `items.count(sought)` as a `sum`, or `items.index(sought)` as a `next`."""
        setup: list[ast.stmt] = []
        items, sought = self.saved(items, "items", setup), self.saved(sought, "sought", setup)
        places = self.as_generator(expression_from("range(len(ITEMS))", ITEMS=items))
        is_match = expression_from("ITEMS[PLACE] == SOUGHT", ITEMS=items, PLACE=places.elt, SOUGHT=sought)
        places.generators[0].ifs.append(is_match)
        if method == "index":
            return block_of(setup, self.first(places, None))
        places.elt = ast.Constant(1)
        return block_of(setup, self.total(places, ast.Constant(0)))

    def total(self, generator: ast.GeneratorExp, start: ast.expr) -> Block:
        """Rewrite `sum`, with the rounding of the Python that is running."""
        names: dict[str, Piece] = {
            hole: self.temporary(hole.lower()) for hole in ("TOTAL", "BEFORE", "ITEM", "ERROR", "IS_REAL")
        }
        names |= {"START": start, "ELEMENT": generator.elt}
        if sys.version_info < (3, 12):
            loops = self.loops_of(generator, statements_from("TOTAL += ELEMENT", **names))
            return block_of(
                statements_from("TOTAL = START\nLOOPS", LOOPS=loops, **names), expression_from("TOTAL", **names)
            )
        names["COMPENSATES_WHOLES"] = ast.Constant(sys.version_info >= (3, 14))
        loops = self.loops_of(generator, statements_from(_COMPENSATED_ADDITION, **names))
        template = "TOTAL = START\nBEFORE = float(START)\nERROR = 0.0\nIS_REAL = isinstance(TOTAL, float)\nLOOPS"
        # An error that is not finite is dropped, and only such a number fails `x - x == 0`.
        value = expression_from("TOTAL + ERROR if isinstance(TOTAL, float) and ERROR - ERROR == 0 else TOTAL", **names)
        return block_of(statements_from(template, LOOPS=loops, **names), value)

    def extreme(
        self, name: str, generator: ast.GeneratorExp, score: _Scoring | None, default: ast.expr | None
    ) -> Block:
        """Rewrite `min` or `max`. Of items that tie, the first wins."""
        holes = ("ITEM", "BEST", "SCORE", "BEST_SCORE", "IS_EMPTY")
        names: dict[str, Piece] = {hole: self.temporary(hole.lower()) for hole in holes}
        sign = "<" if name == "min" else ">"
        if score:
            names["KEY"] = score(expression_from("ITEM", **names))
            choice = f"SCORE = KEY\nif IS_EMPTY or SCORE {sign} BEST_SCORE: BEST = ITEM; BEST_SCORE = SCORE"
        else:
            choice = f"if IS_EMPTY or ITEM {sign} BEST: BEST = ITEM"
        body = statements_from(f"ITEM = ELEMENT\n{choice}\nIS_EMPTY = False", ELEMENT=generator.elt, **names)
        template = "BEST = DEFAULT\nBEST_SCORE = 0\nIS_EMPTY = True\nLOOPS"
        if not default:
            template += f"\nif IS_EMPTY: raise ValueError('{name}() has no items')"
        loops = self.loops_of(generator, body)
        statements = statements_from(template, DEFAULT=default or ast.Constant(0), LOOPS=loops, **names)
        return block_of(statements, expression_from("BEST", **names))

    def has_fixed_rows(self, iterable: ast.expr, key: ast.expr) -> bool:
        """Whether the items are tuples that can be read twice, since neither reading them nor the key changes them."""
        if isinstance(iterable, ast.Call) and self.called_built_in(iterable) in ("enumerate", "zip"):
            return isinstance(key, ast.Lambda) and not any(map(may_have_effects, [key, *iterable.args]))
        table = self.known_value(iterable)
        return isinstance(table, tuple | list) and all(isinstance(row, tuple | list) for row in table)

    def extreme_row(self, name: str, iterable: ast.expr, key: ast.expr) -> Block | None:
        """Rewrite `min` or `max` of tuples. A variable holds only one number, so this looks for the best index."""
        if not (rows := self.indexed(iterable)):
            return None

        def row_at(place: ast.expr) -> ast.expr:
            row: ast.expr = Substitution({INDEX_HOLE: place}).visit(copy.deepcopy(rows.item))
            return row

        places = self.as_generator(expression_from("range(COUNT)", COUNT=rows.length))
        best = self.extreme(name, places, lambda place: self.applied(key, row_at(place)), None)
        place = self.saved(best, "place", rows.setup)
        return block_of(rows.setup, row_at(place))

    def applied(self, function: ast.expr, argument: ast.expr) -> ast.expr:
        """Return a call of the function. A lambda is written out instead, so that it may use local variables."""
        match function:
            case ast.Lambda(ast.arguments(args=[parameter], defaults=[]), body):
                holder = ast.Expr(Substitution({parameter.arg: argument}).visit(body))
                self.generic_visit(holder)
                return holder.value
        return ast.Call(function, [argument], [])

    def insertion_sort(self, items: ast.expr, reverse: ast.expr) -> list[ast.stmt]:
        end, place = self.temporary("end"), self.temporary("place")
        return statements_from(_INSERTION_SORT, ITEMS=items, REVERSE=reverse, END=end, PLACE=place)

    def bit_count(self, number: ast.expr) -> Block:
        bits, count, place = self.temporary("bits"), self.temporary("count"), self.temporary("place")
        template = "BITS = abs(NUMBER)\nCOUNT = 0\nfor PLACE in range(BITS.bit_length()): COUNT += BITS >> PLACE & 1"
        return block_of(statements_from(template, NUMBER=number, BITS=bits, COUNT=count, PLACE=place), count)

    # Operators

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        return self.power(node) if isinstance(node.op, ast.Pow) else node

    def small_exponent(self, node: ast.expr) -> int | None:
        exponent = self.known_value(node)
        return exponent if type(exponent) is int and 1 <= exponent <= MAX_EXPONENT else None

    def power(self, node: ast.BinOp) -> ast.expr:
        """Rewrite a small power of a whole number as a product. A real's power is rounded only once, so it stays."""
        exponent = self.small_exponent(node.right)
        if not exponent or self.known_value(node.left) is not None:
            return node
        setup: list[ast.stmt] = []
        base = self.saved(node.left, "base", setup)
        # The template's `* 1` makes a whole number of a bool, as `True ** 1` does.
        product = " * ".join(["BASE"] * exponent)
        return block_of(
            setup, expression_from(f"{product} * 1 if isinstance(BASE, int) else BASE ** {exponent}", BASE=base)
        )

    def visit_Assign(self, node: ast.Assign) -> ast.Assign:
        """Make a list of a generator that is unpacked, as in `a, b = (self.draw() for _ in range(2))`."""
        self.generic_visit(node)
        if isinstance(node.targets[0], ast.Tuple | ast.List) and self.is_iterator(node.value):
            node.value = self.as_list(node.value)
        return node

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Block:
        self.generic_visit(node)
        assignment = statements_from("NAME = VALUE", NAME=node.target, VALUE=node.value)
        return block_of(assignment, ast.Name(node.target.id, ast.Load()))

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """Save the index in `items[index] += value`, since Python evaluates it once and the reader twice."""
        self.generic_visit(node)
        setup: list[ast.stmt] = []
        if isinstance(node.target, ast.Subscript) and may_have_effects(node):
            index = node.target.slice
            if not is_plain(index) or assigned_in(node.value):
                node.target.slice = self.saved(index, "index", setup)
        if isinstance(node.op, ast.Pow):
            power = self.power(ast.BinOp(node.target, node.op, node.value))
            return setup + statements_from("TARGET = POWER", TARGET=node.target, POWER=power)
        return [*setup, node]

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if any(isinstance(op, ast.In | ast.NotIn) for op in node.ops):
            return self.chain(node.left, node.ops, node.comparators)
        return node

    def chain(self, left: ast.expr, ops: list[ast.cmpop], operands: list[ast.expr]) -> Block:
        """Rewrite a comparison that has `in`. A chain, `a < b in c`, becomes `a < b and b in c` with b saved."""
        setup: list[ast.stmt] = []
        left = self.saved(left, "left", setup)
        right = self.saved(operands[0], "middle", setup) if len(ops) > 1 else operands[0]
        test: ast.expr = ast.Compare(left, ops[:1], [right])
        if isinstance(ops[0], ast.In | ast.NotIn):
            test = self.membership(left, right)
            if isinstance(ops[0], ast.NotIn):
                test = ast.UnaryOp(ast.Not(), test)
        if len(ops) > 1:
            test = expression_from("not not (TEST and REST)", TEST=test, REST=self.chain(right, ops[1:], operands[1:]))
        return block_of(setup, test)

    def membership(self, sought: ast.expr, container: ast.expr) -> Block:
        """Rewrite `sought in container`, where `sought` has been saved.

        Under `not not`, the reader writes `or` as `||`. Bare, it would store each operand as a possible value.
        """
        setup: list[ast.stmt] = []
        match container:
            case ast.Tuple(items) | ast.List(items) | ast.Set(items) if not any(
                isinstance(item, ast.Starred) for item in items
            ):
                # Python evaluates all the items before it compares any.
                tests = [expression_from("A == B", A=sought, B=self.saved(item, "item", setup)) for item in items]
                either = ast.BoolOp(ast.Or(), [*tests, ast.Constant(False)])
                return block_of(setup, expression_from("not not EITHER", EITHER=either))
            case ast.Call(args=[_] | [_, _] | [_, _, _]) if self.called_built_in(container) == "range":
                start, stop, step = self.range_arguments(container, setup)
                template = """not not (
                    (START <= X < STOP if STEP > 0 else STOP < X <= START)
                    and (isinstance(X, int) or X == int(X))
                    and (int(X) - START) % abs(STEP) == 0
                )"""
                return block_of(setup, expression_from(template, X=sought, START=start, STOP=stop, STEP=step))
        generator = self.as_generator(container)
        generator.elt = expression_from("ITEM == SOUGHT", ITEM=generator.elt, SOUGHT=sought)
        return self.search(generator, wanted=True)


def _names_read_outside_their_loops(node: ast.AST) -> set[str]:
    """Return the names that are read anywhere but inside a loop or a comprehension whose variable they are."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    names = {name for child in ast.iter_child_nodes(node) for name in _names_read_outside_their_loops(child)}
    for loop in [node, *getattr(node, "generators", [])]:
        match loop:
            case ast.For(target=ast.Name(name), orelse=[]) | ast.comprehension(target=ast.Name(name)):
                names.discard(name)
    return names


def _appended_to(body: list[ast.stmt]) -> set[str]:
    """Return the names of the lists on which the statements call `append`."""
    nodes = (node for statement in body for node in ast.walk(statement))
    owners = (node.value for node in nodes if isinstance(node, ast.Attribute) and node.attr == "append")
    return {owner.id for owner in owners if isinstance(owner, ast.Name)}


def _before_each_break(body: list[ast.stmt], inserted: list[ast.stmt]) -> list[ast.stmt]:
    """Insert statements before each `break` that leaves the loop whose body this is."""
    statements = []
    for statement in body:
        if isinstance(statement, ast.If):
            statement.body = _before_each_break(statement.body, inserted)
            statement.orelse = _before_each_break(statement.orelse, inserted)
        elif isinstance(statement, ast.Break):
            statements += inserted
        statements.append(statement)
    return statements
