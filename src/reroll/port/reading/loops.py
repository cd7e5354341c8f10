"""The reader's last layer, for loops.

A loop's body is read again and again, until the ranges at its head hold for every round. Three things make that end:

- A sum such as `total += roll` in a counted loop gets its range at once, from the number of rounds.
- A short counted loop is read at most once for each round, which gives its numbers their true ranges.
- In any other loop, a range that keeps growing is widened to that of a machine type.
"""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from reroll.compiler.ir.ops import Range
from reroll.port.program import HUGE, Expression, Statement, Untranslatable, Variable, widened
from reroll.port.reading.building import arithmetic, as_int, const, make, narrowed, negated, read
from reroll.port.reading.caller_list import CallerList
from reroll.port.reading.scope import Known, merged
from reroll.port.reading.sequences import MAX_WRITTEN_OUT, Items, columns_of
from reroll.port.rewriting import APPENDS_IN_LOOP
from reroll.port.templates import PRIME, as_sequence, assigned_in

MAX_FOLLOWED_ROUNDS = 64  # Enough for a loop over the bits of a word. Each round costs one reading of the body.
READINGS_BEFORE_WIDENING = 2  # Most ranges settle within these, and widening them sooner would lose that.
MAX_READINGS = 200  # Widening ends each range's growth in a few readings, so only a fault would reach this many.
MAX_UNROLLED_ROUNDS = 2  # A loop this short is written out, which is no longer, and makes its counter a constant.
ENDLESS = 2**62  # A count of rounds is cut to this, since `len` of a range must fit a machine word.


@dataclass
class _Jumps:
    """What is known at the head of one loop, and at each of its `break`s and `continue`s."""

    head: Known
    breaks: list[Known] = field(default_factory=list)
    continues: list[Known] = field(default_factory=list)


class _Reading(NamedTuple):
    """The outcome of reading a loop's body once."""

    body: list[Statement]
    head: Known  # What is known before this round or the next.
    end: Known | None  # What is known after a round, if one can end without leaving the loop.
    breaks: list[Known]


class _Counting(NamedTuple):
    """The arguments of `range` for a loop's counter."""

    start: Expression
    stop: Expression
    stride: int

    @property
    def values(self) -> range:
        """The longest run of values that the counter may take."""
        if self.stride > 0:
            return range(self.start.lo, self.stop.hi, self.stride)
        return range(self.start.hi, self.stop.lo, self.stride)

    @property
    def most_rounds(self) -> int:
        return len(self.values[:ENDLESS])

    def goes_on(self, counter: Expression) -> Expression:
        """Return the test that the counter has not yet reached the stop."""
        return make("lt", counter, self.stop) if self.stride > 0 else make("lt", self.stop, counter)


class Reader(CallerList):
    """The whole reader, with all its layers. `Translation` makes one for each reading of a function."""

    _jumps: _Jumps  # Those of the innermost loop that is being read.

    def _Break(self, node: ast.Break) -> bool:
        self._widen_kinds()
        self._jumps.breaks.append(self.known)
        self.emit("break")
        return False

    def _Continue(self, node: ast.Continue) -> bool:
        self._widen_kinds()
        self._jumps.continues.append(self.known)
        self.emit("continue")
        return False

    def _widen_kinds(self) -> None:
        """End a round by converting each name back to the kind that it has at the loop's head, if that is wider."""
        self.block += self.promotions(self.known, self._jumps.head)

    def _read_round(self, head: Known, one_round: Callable[[], bool]) -> _Reading:
        """Read the body once from the facts at `head`, into a block of its own. This leaves `known` changed."""
        # `_jumps` is not yet set at a function's first loop.
        outer_jumps, jumps = getattr(self, "_jumps", _Jumps(head)), _Jumps(head)
        self._jumps = jumps
        with self.aside(head) as body:
            goes_on = one_round()
            if goes_on:
                self._widen_kinds()
        self._jumps = outer_jumps
        end = merged([self.known if goes_on else None, *jumps.continues])
        return _Reading(body, merged([head, end]) or head, end, jumps.breaks)

    def _settle(self, one_round: Callable[[], bool], rounds: int = ENDLESS, sums: Iterable[str] = ()) -> _Reading:
        """Read a body until what is known at its head holds for every round, and return the last reading.

        `one_round` reads the body and returns whether its end is reached. `rounds` must be at least the true number
        of rounds. `sums` names the loop's accumulators. The caller emits the loop, and sets `known` with `_leave`.
        """
        head = self.known.copy()
        is_followed = rounds <= MAX_FOLLOWED_ROUNDS  # Reading n covers the first n rounds, so no widening is needed.
        for count in range(1, MAX_READINGS):
            reading = self._read_round(head, one_round)
            # If the body gives a name a wider kind, convert that name before the loop, and start again.
            for path in (reading.end, *reading.breaks):
                if promotions := self.promotions(head, path):
                    self.block += promotions
                    return self._settle(one_round, rounds, sums)
            # The sums are held at their first values until all else has settled, which shows their growth in a round.
            following = reading.head.copy()  # The head for the next reading.
            totals = _whole_variables(head, sums) if rounds < ENDLESS else []
            totals = [total for total in totals if reading.end and total in reading.end.ranges]
            following.ranges |= {total: head.ranges[total] for total in totals}
            if following == head or (is_followed and count == rounds):
                if not (totals and reading.end):
                    return reading
                for total in totals:
                    head.ranges[total] = _before_last_round(head.ranges[total], reading.end.ranges[total], rounds)
                    total.detail.hold(head.ranges[total])
                return self._read_round(head, one_round)
            if count > READINGS_BEFORE_WIDENING and not is_followed:
                following.ranges = {x: widened(head.ranges[x], bounds) for x, bounds in following.ranges.items()}
                for x, bounds in following.ranges.items():
                    if x.op == "variable":  # The variable's own range would otherwise hide the next round's growth.
                        x.detail.hold(bounds)
            head = following
        raise Untranslatable("it has a loop whose numbers keep growing")

    def _appends_in(self, loop: ast.For | ast.While) -> list[tuple[ast.Call, Variable]]:
        """Return each call of `append` in the loop on a list that was made before it, with that list."""
        appends = []
        for node in ast.walk(loop):
            match node:
                case ast.Call(ast.Attribute(ast.Name(name), "append")):
                    array = self.known.names.get(name)
                    if isinstance(array, Variable) and array in self.known.lengths:
                        appends.append((node, array))
        return appends

    def _ensure_counted(self, array: Variable) -> None:
        """Give the list a variable for its length, unless it has one."""
        length = self.known.lengths[array]
        if not (length.op == "variable" and length.detail.role == "length"):
            self.count_length(array, length)

    def _leave(self, exits: Iterable[Known | None]) -> bool:
        """Go on after a loop that has these exits, and return whether any of them can be reached."""
        known = merged(exits)
        self.known = known or self.known
        return known is not None

    def _While(self, node: ast.While) -> bool:
        """Read the loop as `while True` with a `break`, since its test may need statements."""
        for _, array in self._appends_in(node):
            self._ensure_counted(array)

        def one_round() -> bool:
            test = self.test(node.test)
            if test != const(True):
                self.branch(negated(test), [ast.Break()], [])
            return test != const(False) and self.run(node.body)

        reading = self._settle(one_round)
        body = reading.body
        # If the test needed no statements, the body begins with `if not test: break`, which becomes the loop's test
        # again.
        if body and body[0].op == "if" and body[0].blocks == ([Statement("break")], []):
            self.emit("while", negated(body[0].args[0]), blocks=(body[1:],))
        elif body != [Statement("break")]:
            self.emit("while", const(True), blocks=(body,))
        return self._leave(reading.breaks)

    def _For(self, node: ast.For) -> bool:
        """Read a loop over a range or a sequence. A short one may be unrolled, and any other gets a counter."""
        if isinstance(node.iter, ast.Call) and self._is_range(node.iter.func):
            return self._over_range(node, None, self._range_arguments(node.iter))
        source = as_sequence(self.evaluate(node.iter))
        is_short = isinstance(source, Items | tuple) and self.constant(self.length(source)) <= MAX_WRITTEN_OUT
        if is_short and not _has_jumps(node.body):
            values = self.singles(self.frozen(source))
            return all(self._written_out(node, value, const(True)) for value in values)
        if isinstance(source, Items) or not columns_of(source):
            source = self.array(source, "items")
        if any(array is source for _, array in self._appends_in(node)):
            raise Untranslatable(APPENDS_IN_LOOP)
        replaced_before = len(self.replaced_lists)
        goes_on = self._over_range(node, source, _Counting(const(0), self.length(source), 1))
        if source in self.replaced_lists[replaced_before:]:  # Python would go on reading the old list.
            raise Untranslatable("it replaces a list in a loop over that list; loop over a copy, made with `[:]`")
        return goes_on

    def _is_range(self, function: ast.expr) -> bool:
        return isinstance(function, ast.Name | ast.Constant) and self.evaluate(function) is range

    def _range_arguments(self, call: ast.Call) -> _Counting:
        args = [as_int(self.number(arg)) for arg in self.evaluate_all(call.args)]
        stride = self.constant(args[2]) if len(args) == 3 else 1
        if not 1 <= len(args) <= 3 or stride == 0 or any(arg.kind == "float" for arg in args):
            raise Untranslatable("it gives `range` arguments that Python refuses")
        if len(args) == 1:
            return _Counting(const(0), args[0], stride)
        return _Counting(args[0], args[1], stride)

    def _over_range(self, node: ast.For, source: object, counting: _Counting) -> bool:
        """Read a loop over a range, or over the items of `source` at those indexes."""
        start, stop, stride = counting
        if start.acts:
            start = self.kept(start, "start")
        # Python evaluates the stop once, and the port before every round.
        may_change = stop.op != "variable" or stop.reads_memory or bool(self.names_read_by(stop) & assigned_in(node))
        if may_change or (stop.detail.role == "length" and source is None and self._appends_in(node)):
            stop = self.kept(stop, "stop")
        counting = _Counting(start, stop, stride)
        is_short = counting.most_rounds <= MAX_UNROLLED_ROUNDS and start.is_const and source is None
        if counting.most_rounds == 0 or (is_short and not _has_jumps(node.body)):
            return all(self._written_out(node, value, counting.goes_on(const(value))) for value in counting.values)
        return self._counted_loop(node, source, counting)

    def _counted_loop(self, node: ast.For, source: object, counting: _Counting) -> bool:
        """Emit a `for`, and return whether the statement after it can be reached. The stop must not change in it."""
        start, stop, stride = counting
        is_fixed = start.is_const and stop.is_const
        first_lengths = self._prepare_appends(node, is_fixed)
        name = node.target.id if isinstance(node.target, ast.Name) and source is None else "_"
        is_unnamed = name.rstrip(PRIME) == "_"
        # The counter ends up to a stride past the stop, but the body sees only the values before the stop.
        lo, hi = min(start.lo, stop.lo + min(stride, 0)), max(start.hi, stop.hi + max(stride, 0))
        counter = read(Variable("i" if is_unnamed else name, "int", "counter", (lo, hi)))
        index = narrowed(counter, start.lo, stop.hi - 1) if stride > 0 else narrowed(counter, stop.lo + 1, start.hi)

        def one_round() -> bool:
            for array, length in first_lengths.items():
                distance = arithmetic("sub", index, start) if stride > 0 else arithmetic("sub", start, index)
                rounds_done = arithmetic("div", distance, const(abs(stride)))
                self.known.lengths[array] = arithmetic("add", rounds_done, const(length))
            if name == "_" or name in assigned_in(*node.body):
                self.bind(node.target, index if source is None else self.element(source, index))
            else:
                self.known.names[name] = index  # The body never assigns the name, so the counter itself will do.
            return self.run(node.body)

        reading = self._settle(one_round, counting.most_rounds, _accumulators(node))
        self.emit("for", counter, start, counting.goes_on(counter), blocks=(reading.body,), detail=stride)
        # A loop that may have no rounds can be left from its head.
        is_left = self._leave([reading.end if is_fixed else reading.head, *reading.breaks])
        if not is_left:  # Compilers cannot see that, and would ask for a return.
            self.emit("fail", detail="the loop above always returns")
        # The port's counter ends past the last value that Python's name would have, so that name is dropped.
        self.known.names = {key: value for key, value in self.known.names.items() if value is not index}
        for array, length in first_lengths.items():
            self.known.lengths[array] = const(length + counting.most_rounds)
        return is_left

    def _prepare_appends(self, node: ast.For, is_fixed: bool) -> dict[Variable, int]:
        """Arrange for the lengths of the lists to which the loop appends.

        If the loop's ends are fixed and each round appends exactly once, the length follows from the counter, and
        this returns the list with its length before the loop. Otherwise each list's length gets a variable.
        """
        appends = self._appends_in(node)
        if is_fixed and len(appends) == 1 and not _has_jumps(node.body):
            [(call, array)] = appends
            is_unconditional = any(isinstance(each, ast.Expr) and each.value is call for each in node.body)
            if is_unconditional and self.length(array).is_const:
                return {array: self.constant(self.length(array))}
        for _, array in appends:
            self._ensure_counted(array)
        return {}

    def _written_out(self, node: ast.For, value: object, test: Expression) -> bool:
        """Read one round of an unrolled loop, which runs if the test holds. Return whether the next can be reached."""
        if test.is_const:
            self.bind(node.target, value)
            return self.run(node.body)
        first = ast.Assign([node.target], ast.Constant(self.constant(value)), lineno=node.lineno)
        return self.branch(test, [first, *node.body], [])


def _has_jumps(body: list[ast.stmt]) -> bool:
    """Whether a loop's body has a `break` or a `continue` of its own."""
    for statement in body:
        if isinstance(statement, ast.Break | ast.Continue):
            return True
        if isinstance(statement, ast.If) and _has_jumps(statement.body + statement.orelse):
            return True
    return False


def _accumulators(loop: ast.For) -> set[str]:
    """Return the names that the loop uses only as the target of `+=` or `-=`.

    Such a number changes by an amount that does not depend on the number itself.
    """
    nodes = list(ast.walk(loop))
    sums = [node.target for node in nodes if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add | ast.Sub)]
    other_uses = {node.id for node in nodes if isinstance(node, ast.Name) and node not in sums}
    return {target.id for target in sums if isinstance(target, ast.Name)} - other_uses


def _whole_variables(known: Known, names: Iterable[str]) -> list[Expression]:
    """Return the reads of those names that hold whole numbers with known ranges."""
    variables = [known.names.get(name) for name in names]
    reads = [read(each) for each in variables if isinstance(each, Variable) and each.kind == "int"]
    return [each for each in reads if each in known.ranges]


def _before_last_round(first: Range, after_one_round: Range, rounds: int) -> Range:
    """Return the range that a sum has at the head of its loop, from its growth in one round."""
    fall = min(after_one_round[0] - first[0], 0)
    rise = max(after_one_round[1] - first[1], 0)
    return max(first[0] + fall * (rounds - 1), -HUGE), min(first[1] + rise * (rounds - 1), HUGE)
