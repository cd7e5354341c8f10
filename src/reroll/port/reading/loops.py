"""Loops. A body is read again and again, until the ranges at its head no longer grow."""

import ast
from collections.abc import Callable
from typing import Any

from reroll.port.program import Expression, Statement, Untranslatable, Variable, widened
from reroll.port.reading.building import arithmetic, const, make, narrowed, negated, read
from reroll.port.reading.caller_list import CallerList
from reroll.port.reading.scope import Known, merged
from reroll.port.reading.statements import assigned_in

MAX_FOLLOWED_ROUNDS = 64  # rounds of a counted loop whose sums get their true ranges


class Reader(CallerList):
    def __init__(self, *given: Any) -> None:
        super().__init__(*given)
        self._jumps: list[dict[str, list[Known | None]]] = []

    def _Break(self, node: ast.Break | ast.Continue) -> bool:
        op = type(node).__name__.lower()
        self._jumps[-1][op].append(self.known)
        self.emit(op)
        return False

    _Continue = _Break

    def _settle(self, one_round: Callable[[], bool], rounds: int | None) -> tuple[list[Statement], list[Known | None]]:
        """The body, and what is known at its head, at its end and at each break."""
        head, is_followed = self.known, rounds is not None and rounds <= MAX_FOLLOWED_ROUNDS
        for attempt in range(1, 200):
            self._jumps.append({"break": [], "continue": []})
            with self.aside(head) as block:
                goes_on = one_round()
            jumps = self._jumps.pop()
            end = merged([self.known if goes_on else None, *jumps["continue"]])
            following = merged([head, end]) or head
            if following == head or (is_followed and attempt == rounds):
                return block, [following, end, *jumps["break"]]
            if attempt > 2 and not is_followed:
                following.ranges = {x: widened(head.ranges[x], bounds) for x, bounds in following.ranges.items()}
                for x, bounds in following.ranges.items():
                    if x.op == "variable":  # or its own range would hide the next round's growth
                        x.detail.hold(bounds)
            head = following
        raise Untranslatable("it has a loop whose numbers keep growing")

    def _appended(self, node: ast.For | ast.While) -> list[tuple[ast.Call, Variable]]:
        if node.orelse:
            raise Untranslatable("it has a loop with an `else`")
        calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
        owners = (
            (call, call.func.value)
            for call in calls
            if isinstance(call.func, ast.Attribute) and call.func.attr == "append"
        )
        found = ((call, self.known.names.get(ast.unparse(owner))) for call, owner in owners)
        return [(call, array) for call, array in found if array in self.known.lengths]

    def _count_length(self, array: Variable) -> None:
        length = self.known.lengths[array]
        if not (length.op == "variable" and length.detail.role == "length"):
            self.assign(counter := Variable(f"{array.name}_length", "int", "length"), length)
            self.known.lengths[array] = read(counter)

    def _leave(self, exits: list[Known | None]) -> bool:
        self.known = merged(exits) or self.known
        return any(exits)

    def _While(self, node: ast.While) -> bool:
        for _, array in self._appended(node):
            self._count_length(array)

        def one_round() -> bool:
            test = self.test(node.test)
            if test != const(True):
                self.branch(negated(test), [ast.Break()], [])
            return test != const(False) and self.run(node.body)

        block, (_, _, *breaks) = self._settle(one_round, None)
        if block and block[0].op == "if" and block[0].blocks == ([Statement("break")], []):
            self.emit("while", negated(block[0].args[0]), blocks=(block[1:],))
        elif block != [Statement("break")]:
            self.emit("while", const(True), blocks=(block,))
        return self._leave(breaks)

    def _For(self, node: ast.For) -> bool:
        call = node.iter
        if isinstance(call, ast.Call) and self.evaluate(call.func) is range:
            ends = [self.number(end) for end in self.evaluate_all(call.args)]
            start, stop = (const(0), ends[0]) if len(ends) == 1 else ends[:2]
            return self._over_range(node, None, start, stop, self.constant(ends[2]) if len(ends) > 2 else 1)
        source = self.evaluate(call)
        if isinstance(source, tuple) and not _has_jumps(node) and len(self.singles(source)) <= 8:
            values = [self.kept(x) if isinstance(x, Expression) else x for x in self.singles(source)]
            return all(self._written_out(node, value, const(True)) for value in values)
        array = self.array(source, "items")
        return self._over_range(node, array, const(0), self.length(array), 1)

    def _over_range(
        self, node: ast.For, source: Variable | None, start: Expression, stop: Expression, stride: int
    ) -> bool:
        """A loop over a range, or over the items of `source` at its indexes. A very short one is unrolled."""
        start = self.kept(start, "start") if start.acts else start
        assigned = assigned_in(*node.body)
        if stop.op != "variable" or stop.reads_memory or any(stop.detail.name.startswith(name) for name in assigned):
            stop = self.kept(stop, "stop")
        values = range(start.lo, stop.hi, stride) if stride > 0 else range(start.hi, stop.lo, stride)
        rounds = len(values[: 2**62])
        if rounds == 0 or (start.is_const and rounds <= 2 and not _has_jumps(node) and source is None):
            return all(self._written_out(node, value, _goes_on(const(value), stop, stride)) for value in values)
        return self._counted_loop(node, source, start, stop, stride, rounds)

    def _counted_loop(
        self, node: ast.For, source: Variable | None, start: Expression, stop: Expression, stride: int, rounds: int
    ) -> bool:
        appended, assigned, is_fixed = self._appended(node), assigned_in(*node.body), start.is_const and stop.is_const
        direct = [each.value for each in node.body if isinstance(each, ast.Expr)]
        appends_once = len(appended) == 1 and appended[0][0] in direct and not _has_jumps(node)
        is_counted = is_fixed and stride == 1 and appends_once  # the list's length then follows from the counter
        for _, array in [] if is_counted else appended:
            self._count_length(array)
        name = node.target.id if isinstance(node.target, ast.Name) and source is None else "_"
        lo, hi = min(start.lo, stop.lo + min(stride, 0)), max(start.hi, stop.hi + max(stride, 0))
        counter = read(Variable("i" if name == "_" else name, "int", "counter", (lo, hi)))
        index = narrowed(counter, *((start.lo, stop.hi - 1) if stride > 0 else (stop.lo + 1, start.hi)))
        grown = {array: self.constant(self.length(array)) for _, array in appended if is_counted}

        def one_round() -> bool:
            for array, length in grown.items():
                self.known.lengths[array] = arithmetic("add", index, const(length - start.lo))
            if name in ("_", *assigned):
                self.bind(node.target, index if source is None else read(source, index))
            else:
                self.known.names[name] = index
            return self.run(node.body)

        block, (head, end, *breaks) = self._settle(one_round, rounds)
        self.emit("for", counter, start, _goes_on(counter, stop, stride), blocks=(block,), detail=stride)
        is_left = self._leave([end if is_fixed else head, *breaks])
        if not is_left:  # compilers cannot see that
            self.emit("fail", detail="the loop above always returns")
        self.known.names = {key: value for key, value in self.known.names.items() if value is not index}
        self.known.lengths |= {array: const(length + rounds) for array, length in grown.items()}
        return is_left

    def _written_out(self, node: ast.For, value: Any, test: Expression) -> bool:
        if test.is_const:
            self.bind(node.target, value)
            return self.run(node.body)
        first = ast.Assign([node.target], ast.Constant(value), lineno=node.lineno)
        return self.branch(test, [first, *node.body], [])


def _has_jumps(node: ast.For) -> bool:
    return any(isinstance(part, ast.Break | ast.Continue) for part in ast.walk(node))


def _goes_on(index: Expression, stop: Expression, stride: int) -> Expression:
    return make("lt", index, stop) if stride > 0 else make("lt", stop, index)
