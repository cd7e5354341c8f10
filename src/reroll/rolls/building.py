"""From a formula's syntax tree to its terms for one engine.

Each call is found among the engine's, the engine's language says what each operator means, and the constant parts are
worked out.

`_Builder._build` goes through the tree from its leaves, and gives each node a term and a type. In a C engine, `rand() %
(2 * 3)` becomes `Operation(remainder, Call("rand"), Constant(6))`, of type int.

The parser makes a node of the kind "call" for every name. `_Builder._named` takes the first meaning that fits:

1. A special name: `RAND_MAX`, `pi`, `clamp`, or Python's `round` with two arguments.
2. A function of `languages.FUNCTIONS`, such as `floor`, which each language defines.
3. A call of the engine, such as `irandom`. Its arguments must be constants.

To add a function, list it in `FUNCTIONS` and give it a meaning in each language. One that is only short for others can
be rewritten in `_named`, as `clamp` is.
"""

import difflib
import inspect
import math
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from reroll.arithmetic import f32
from reroll.engines import Engine
from reroll.errors import NotEstablished, RerollError, shorten
from reroll.rolls.formula import BIT_OPERATORS, COMPARISONS, Formula
from reroll.rolls.languages import FUNCTIONS, LANGUAGES, Operand, Type
from reroll.rolls.languages.base import Meaning
from reroll.rolls.languages.numbers import DYNAMIC, INT32, INT64, UINT64
from reroll.rolls.terms import (
    Call,
    Constant,
    MisspelledCall,
    NoSuchCall,
    Operation,
    Term,
    call_in,
    calls_in,
    evaluate,
    pick,
    signature,
)

MAX_CALLS = 24  # in one formula
TRIALS = 64  # evaluations that tell a call's type, or whether the order of calls matters; a rare effect can be missed
MAX_COMPARED = 60  # characters of a mistyped name, since difflib takes quadratic time
VERY_ALIKE, ALIKE = 0.8, 0.6  # difflib's ratio for a slip of a key or two, and its own default
# The languages that do not say which operand is evaluated first. For GML, GameMaker's runners and its C++ differ.
_OPEN_ORDER = ("c", "c32", "unreal", "gml")
_SPLIT_IT = "Put each on its own line, or write a Python file with keep(rng)."


def _right_to_left(term: Term, rng: Engine) -> object:
    """The term's value if each operator's second operand is evaluated first."""
    if isinstance(term, Operation) and term.second is not None:
        second = _right_to_left(term.second, rng)
        return term.function(_right_to_left(term.first, rng), second)
    return term.function(_right_to_left(term.first, rng)) if isinstance(term, Operation) else term.value(rng)


def nearly_spelled(typed: str, names: Iterable[str], likeness: float = VERY_ALIKE) -> str | None:
    """The name that is most like the typed one, if any is alike enough."""
    return next(iter(difflib.get_close_matches(typed[:MAX_COMPARED], names, 1, likeness)), None)


def _trial_generator(engine: type[Engine]) -> Engine:
    """A generator to try calls on. Its seed is not small, since small seeds often start badly."""
    rng = engine()
    rng.seed(engine.seeds[-1] // 3)
    return rng


def make_term(formula: Formula, engine: type[Engine]) -> Term:
    return _Builder(engine).whole(formula)


class _Typed(NamedTuple):
    term: Term
    type: Type | None  # None for a call, whose type is found only if an operator needs it


class _Builder:
    """Builds the term of one formula. It notes what it has met on the way, so each formula needs a new builder."""

    def __init__(self, engine: type[Engine]) -> None:
        self.engine = engine
        self.language = LANGUAGES[engine.language]
        self.calls = {name.lower() for name in (*engine.calls(), *engine.refused)}
        self.has_call = False  # a call of the engine has been built so far
        self.is_order_open = False  # the language does not say which of two calls comes first

    def whole(self, formula: Formula) -> Term:
        term = self._build(formula).term
        if not self.has_call:
            raise RerollError("There is no call here, such as irandom(5).")
        if len(calls := calls_in(term)) > 1:
            self._check_several(term, calls)
        return term

    def _check_several(self, term: Term, calls: list[Call]) -> None:
        """Refuse a formula with several calls, if what it gives is in doubt.

        In C, `rand() - rand()` is refused, since a compiler may make either call first. `rand() % 6 + rand() % 6` is
        taken, since both orders give the same. That is found by trying both on the same draws.
        """
        if len(calls) > MAX_CALLS:
            raise RerollError(f"The formula is past the limit of {MAX_CALLS} calls. {_SPLIT_IT}")
        if any(call.name in self.engine.seeding_calls + self.engine.clock_calls for call in calls):
            raise RerollError("A call that seeds needs a line of its own.")
        if not self.is_order_open:
            return
        rng = _trial_generator(self.engine)
        for _ in range(TRIALS):
            # As an operation, it goes through `evaluate`, which turns its errors into messages.
            other_way = Operation(partial(_right_to_left, term), Constant(rng.copy()))
            if evaluate(term, rng) != evaluate(other_way, None):
                raise RerollError(
                    f"The result depends on which call comes first, which compilers differ on. {_SPLIT_IT}"
                )

    def _build(self, formula: Formula) -> _Typed:
        if formula.kind == "number":
            literal = self.language.literal(formula.name, formula.value)
            return _Typed(Constant(literal.constant), literal.type)
        if formula.kind == "constant":
            is_truth = isinstance(formula.constant, bool)  # in arithmetic, it has the type of the number 1
            return _Typed(Constant(formula.constant), self.language.literal("1", 1).type if is_truth else DYNAMIC)
        if formula.kind == "call":
            return self._named(formula)
        self._refuse_unclear(formula)
        parts = [self._build(part) for part in formula.parts]
        if formula.kind == "list":
            return _Typed(Constant(self._constants(parts, "A call cannot stand inside a list.")), DYNAMIC)
        if formula.kind == "pick":
            return self._pick(formula.name, *parts)
        operands = self._operands(formula.name, parts)
        if formula.kind == "cast":
            return self._apply(self.language.cast(formula.name, operands[0]), f"({formula.name})", parts)
        return self._apply(self.language.operator(formula.name, operands), formula.name.removesuffix("1"), parts)

    def _pick(self, spelling: str, choices: _Typed, index: _Typed) -> _Typed:
        """`[a, b][index]`, or `test ? b : a`."""
        (items,) = self._constants([choices], "A formula can pick only from a list that is written out.")
        if not isinstance(items, tuple | str):
            raise RerollError("Only a list or a text can stand before an index in brackets.")
        position = index.term
        if spelling == "?" or self.engine.language.startswith("gml"):  # GML cuts a real index
            position = Operation(int, position)
        elif self.language.has_lua_syntax:
            position = Operation(_from_one, position)
        wholes = [item for item in items if isinstance(item, int)]
        # A list of whole numbers has the type that its greatest item would have as a literal.
        kind = self.language.literal("0", max(wholes, default=0)).type if len(wholes) == len(items) else DYNAMIC
        return _Typed(Operation(pick, Constant(tuple(items)), position), kind)

    def _named(self, formula: Formula) -> _Typed:
        """A constant such as RAND_MAX, a function that is short for others, or else a call."""
        owner, _, name = formula.name.rpartition(".")
        if name == "RAND_MAX" and "rand" in self.calls and self.language.is_typed:
            return _Typed(Constant(2**self.engine.draw_bits - 1), INT32)
        if name.lower() == "pi" and "pi" not in self.calls:
            is_single = owner.lower() == "mathf" or self.engine.language == "unreal"
            suffix, pi = ("f", f32(math.pi)) if is_single else ("", math.pi)
            return self._build(Formula("number", suffix, value=pi))
        if name.lower() == "round" and len(formula.parts) == 2 and self.engine.language == "python":
            return self._apply(Meaning(round), name, [self._build(part) for part in formula.parts])
        if name.lower() == "clamp" and len(formula.parts) == 3 and "clamp" not in self.calls:
            value, low, high = formula.parts
            return self._build(Formula("call", f"{owner}.min", (Formula("call", f"{owner}.max", (value, low)), high)))
        return self._called(formula)

    def _called(self, formula: Formula) -> _Typed:
        """A call of the engine, or of a function such as floor."""
        owner, _, name = formula.name.rpartition(".")
        owner = owner.rpartition(".")[2]  # of "UnityEngine.Mathf.Floor", only "Mathf"
        name = self.language.call_spelled(name)
        qualified = f"{name}_{owner}".lower()
        if qualified in self.calls:  # an engine spells Collections.shuffle as shuffle_collections
            name = qualified
        is_engines = name.lower() in self.calls
        has_variable = any(part.kind == "call" and not part.depth for part in formula.parts)  # a name with no brackets
        if is_engines and has_variable:
            raise RerollError(f"The arguments of {name} must be numbers, or text in quotes.")
        parts = [self._build(part) for part in formula.parts]
        holds_call = any(not isinstance(part.term, Constant) for part in parts)

        # A name may be both a function and a call, as `int` or `float` may. With a call inside, it is the function.
        function = FUNCTIONS.get(name.lower())
        if function and (holds_call or not is_engines):
            if len(parts) != function.operands:
                raise RerollError(f"{name} takes {'one argument' if function.operands == 1 else 'two arguments'}.")
            meaning = self.language.function(function, owner.lower(), self._operands(name, parts))
            return self._apply(meaning, name, parts)

        # An unknown name is refused in any case, and this only picks the message. Around a call or after one, as in
        # `sin(random(1))`, it was probably meant as a function. Otherwise `_call` suggests one of the engine's calls.
        is_misspelled = nearly_spelled(name, self.engine.calls()) is not None
        if not is_engines and (holds_call or (self.has_call and not is_misspelled)):
            raise NoSuchCall(
                f'A formula cannot use "{shorten(formula.name)}". It has floor, round, abs, min and the like.'
            )
        arguments = self._constants(parts, f"A call cannot be the argument of another. {_SPLIT_IT}")
        call = _call(self.engine, name, arguments)
        self.has_call = True
        return _Typed(call, None)

    def _constants(self, parts: list[_Typed], problem: str) -> tuple[object, ...]:
        """The values of parts that must hold no call. `problem` is the message if one does."""
        values = []
        for term, kind in parts:
            if not isinstance(term, Constant):
                raise RerollError(problem)
            values.append(float(term.constant) if kind and kind.is_real else term.constant)  # it may pick an overload
        return tuple(values)

    def _operands(self, name: str, parts: list[_Typed]) -> list[Operand]:
        """What the language needs to know of the parts, to say what the operator or function `name` does to them."""
        operands = []
        for term, kind in parts:
            constant = term.constant if isinstance(term, Constant) else None
            if name not in ("==", "!=") and isinstance(constant, str | tuple):
                raise RerollError(f'"{name}" takes numbers, not text or lists.')
            operands.append(Operand(kind or self._type_of_call(call_in(term)), constant))
        return operands

    def _type_of_call(self, call: Call) -> Type:
        """Reroll's own draw() has room for a product. Any other call's type shows in its results."""
        if not self.language.is_typed:
            return DYNAMIC
        if call.name == "draw":
            return INT64 if self.engine.draw_bits < 64 else UINT64
        rng = _trial_generator(self.engine)
        results = [evaluate(call, rng) for _ in range(TRIALS)]
        return self.language.type_of_results(results, call.name in self.engine.single_precision)

    def _apply(self, meaning: Meaning | None, name: str, parts: list[_Typed]) -> _Typed:
        """The operation on these parts, or its value if they are all constant. `name` is for the message."""
        if meaning is None:
            raise RerollError(f'The language of {self.engine.name} has no "{name}" for such numbers.')
        if sum(not isinstance(part.term, Constant) for part in parts) > 1:
            self.is_order_open |= self.engine.language in _OPEN_ORDER
        operation = Operation(meaning.function, *(part.term for part in parts))
        is_constant = all(isinstance(part.term, Constant) for part in parts)
        return _Typed(Constant(evaluate(operation, None)) if is_constant else operation, meaning.type)

    def _refuse_unclear(self, formula: Formula) -> None:
        """Refuse operators that languages rank differently, unless parentheses settle it.

        `a & 1 == 0` means `a & (1 == 0)` in C and `(a & 1) == 0` in Python. They differ on `a < b < c` too. The
        engine's own language does not settle it, since an engine may be used from several.
        """
        if formula.kind != "operator" or len(formula.parts) != 2:
            return
        for part in formula.parts:
            if part.kind != "operator" or part.in_parentheses:
                continue
            inner, outer = part.name, formula.name
            has_bits = inner in BIT_OPERATORS
            are_unranked = (
                has_bits and outer in BIT_OPERATORS and inner != outer and not self.language.ranks_bit_operators
            )
            if are_unranked or (outer in COMPARISONS and (has_bits or inner in COMPARISONS)):
                raise RerollError(f'Languages differ on whether "{inner}" or "{outer}" comes first. Add parentheses.')


def _from_one(index: int) -> int:
    return index - 1


def _call(engine: type[Engine], typed: str, arguments: tuple[object, ...]) -> Call:
    """The engine's call of this name, in any case. Raise an error if it has none, or none with such arguments."""
    names = [*engine.calls(), *engine.refused]
    name = typed if typed in names else next((name for name in names if name.lower() == typed.lower()), None)
    if name is None:
        close = nearly_spelled(typed, engine.calls(), ALIKE)
        cure = f"Did you mean {close}?" if close else f"Its calls are {', '.join(engine.calls())}."
        raise (MisspelledCall if close else NoSuchCall)(f'{engine.name} has no call "{shorten(typed)}". {cure}', typed)
    if name in engine.refused and name not in engine.clock_calls:
        raise NotEstablished(f"{engine.name} cannot do {name}: {engine.refused[name]}.")
    try:
        inspect.signature(getattr(engine(), name)).bind(*arguments)
    except TypeError:
        other = f" Did you mean {name}_range?" if f"{name}_range" in names and len(arguments) == 2 else ""
        raise MisspelledCall(f"Those are not the arguments of {signature(engine, name)}.{other}") from None
    return Call(name, arguments)
