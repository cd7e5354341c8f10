"""Executing statements."""

import ast
import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

from reroll.compiler.errors import DeadEnd, Unsupported
from reroll.compiler.frontend.control import patterns, speculation, tabulation, variables
from reroll.compiler.frontend.control.expressions import Evaluator
from reroll.compiler.frontend.core.cases import for_each_option, natively
from reroll.compiler.frontend.core.machine import Arrival
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.core.values import Choice, Record
from reroll.compiler.frontend.models.iterator_models import DONE
from reroll.compiler.frontend.operations import any_order, iteration, objects, operators, subscripts
from reroll.compiler.frontend.reading import syntax
from reroll.compiler.frontend.reading.data_model import is_written, member_of
from reroll.compiler.frontend.reading.source import OPERATORS
from reroll.compiler.ir import rejection, witness
from reroll.compiler.ir.blocks import RETRY, Branch, Sequel
from reroll.compiler.ir.opcodes import Op
from reroll.files import import_for

NEGLIGIBLE = 2**-26  # of the draws; if an engine rejects fewer, plain Python can have those seeds

_HINTS: dict[type, tuple[str, str]] = {ast.ClassDef: ("a class inside a function", "move it to the top of the file")}


class Executor(Evaluator):
    """Each `_exec_...` method executes the syntax node of that name."""

    def execute(self, statements: list[ast.stmt]) -> None:
        filename = self.scope.function.__code__.co_filename
        is_users = witness.is_users_file(filename)
        for statement in statements:
            if is_users:
                self.place = f"{filename}, line {statement.lineno}"
                if self.analysis.witnesses and statement.lineno in self.analysis.marked_lines(filename):
                    self.note((filename, statement.lineno), branches=witness.branch_bit(statement.lineno))
            outer, self.site = self.site, self.site.child(statement)
            getattr(self, "_exec_" + type(statement).__name__, self._refuse)(statement)
            self.site = outer

    def counts(self, line: witness.Line) -> bool:
        """Whether the evidence from this line goes to the witness."""
        if self.frame.mode == "unreliable":
            self.analysis.decisions.ignored.add(line)
        return not self.frame.mode and line not in self.analysis.decisions.ignored

    def note(self, line: witness.Line, branches: int) -> None:
        if self.counts(line):
            self.step(Op.NOTE, (branches, 0))

    def _refuse(self, tree: ast.stmt) -> None:
        general = (f"`{ast.unparse(tree).splitlines()[0][:40]}`", "say it with plain statements")
        raise Unsupported(*_HINTS.get(type(tree), general))

    def _exec_Pass(self, tree: ast.stmt) -> None:
        pass

    _exec_Nonlocal = _exec_Global = _exec_Pass  # `source.local_names` has seen to these

    def _exec_Expr(self, tree: ast.Expr) -> None:
        value, on_yield = tree.value, self.frame.on_yield
        if on_yield and isinstance(value, ast.Yield):
            on_yield(self.solid(value.value and self.evaluate(value.value)))
        elif on_yield and isinstance(value, ast.YieldFrom):
            iteration.each(self, self._eval_Delegation(value), on_yield)
        elif not isinstance(value, ast.Constant):  # a docstring must not count towards the size that limits unrolling
            self.evaluate(value)

    def _exec_Assign(self, tree: ast.Assign) -> None:
        value = self.evaluate(tree.value)
        value = self.solid(value) if len(tree.targets) > 1 else value
        for target in tree.targets:
            self.bind(target, value)

    def _exec_AnnAssign(self, tree: ast.AnnAssign) -> None:
        if tree.value:
            self.bind(tree.target, self.evaluate(tree.value))

    def _exec_AugAssign(self, tree: ast.AugAssign) -> None:
        target = tree.target

        def updated(old: Value) -> Value:
            operand = self.evaluate(tree.value)
            return self.at(tree.op, partial(operators.in_place, self, OPERATORS[type(tree.op)], old, operand))

        if isinstance(target, ast.Name):
            self.bind(target, updated(self.evaluate(target)))
        elif isinstance(target, ast.Attribute):
            owner = self.evaluate(target.value)
            objects.set_attribute(self, owner, target.attr, updated(objects.get_attribute(self, owner, target.attr)))
        else:
            owner, key = self.evaluate(target.value), self.evaluate(target.slice)
            if any_order.is_dict(owner):
                is_plain = isinstance(tree.op, ast.Add) and isinstance(tree.value, ast.Constant | ast.Name)
                amount = self.evaluate(tree.value) if is_plain else None
                any_order.update_item(self, owner, key, updated, isinstance(tree.op, ast.Add | ast.Sub), amount)
            else:
                value = updated(subscripts.get_item(self, owner, key))
                subscripts.set_item(self, owner, self.refined(key), value)

    def _exec_Delete(self, tree: ast.Delete) -> None:
        for target in tree.targets:
            if isinstance(target, ast.Subscript):
                subscripts.delete_item(self, self.evaluate(target.value), self.evaluate(target.slice))
            elif isinstance(target, ast.Name):
                self.evaluate(target)
                self._unset(target.id)
            else:
                self._refuse(tree)

    def _unset(self, name: str) -> None:
        if name in self.analysis.decisions.cells.get(self.scope.tree, ()) or isinstance(self.scope.tree, syntax.Resume):
            raise Unsupported("deleting a variable that a closure shares", "leave it")
        variables.write(self, name, variables.UNSET, self.scope)

    def _exec_If(self, tree: ast.If) -> None:
        condition = self.test(tree.test)
        if not speculation.store_either_way(self, tree, condition):
            self.branch(condition, partial(self.execute, tree.body), partial(self.execute, tree.orelse))

    def _exec_Match(self, tree: ast.Match) -> None:
        subject, matched = self.solid(self.evaluate(tree.subject)), object()

        def take(case: ast.match_case) -> None:
            self.execute(case.body)
            self.jump(matched)

        def try_case(case: ast.match_case) -> None:
            self.branch(not case.guard or self.test(case.guard), partial(take, case))

        def try_cases() -> None:
            for case in tree.cases:
                self.branch(patterns.matches(self, case.pattern, subject), partial(try_case, case))

        self.block(matched, try_cases)

    def _exec_While(self, tree: ast.While) -> None:
        def run(body: Callable[[], Any]) -> None:
            ended = object()

            def go_on_if_true(is_first_test: bool = False) -> None:
                self.leave_loop_unless(self.test(tree.test), ended, is_first_test)

            def one_round(parts: tuple[Callable[[], Any], ...]) -> None:
                for part in parts:
                    part()

            def counted_body() -> None:
                if not self.scope.is_model or self.frame.on_yield:  # a model's own loops all end
                    self.step(Op.SPEND, (1,))
                body()

            def whole() -> None:
                if self.analysis.for_lanes:  # every lane that enters a loop runs a round
                    go_on_if_true(is_first_test=True)
                is_tested = self.analysis.for_lanes or self._enters_rarely(tree, ended)
                parts = (counted_body, go_on_if_true) if is_tested else (go_on_if_true, counted_body)
                self.loop(partial(one_round, parts))

            self.block(ended, whole)

        self._loop(tree, run)

    def _enters_rarely(self, tree: ast.While, ended: object) -> bool:
        """Whether a `while` loop is seldom entered.

        If so, its first test is done now, to keep the loop off the usual path.
        """
        if self.scope.is_model or not isinstance(tree.test, ast.Compare):
            return False
        roll_back = self.checkpoint()
        condition = self.test(tree.test)
        sign = self.rare_sign(condition) or rejection.division_free_sign(self.g, self.g.node(condition))
        block = self.g.block
        if sign is None or sign.is_const:
            roll_back()
            return False
        share = (sign.detail[1] - sign.detail[0] + 1) / sign.args[0].hi if sign.op == Op.WITHIN else 1
        if share < NEGLIGIBLE and not self.analysis.decisions.follows_retries:
            self.require(self.g.op(Op.NOT, sign), what=RETRY)
            self.jump(ended)
        self.leave_unless(sign, ended)
        assert isinstance(block.exit, Branch)
        block.exit = block.exit._replace(is_rare=True)
        self.leave_unless(condition, ended)
        return True

    def _exec_For(self, tree: ast.For) -> None:
        if tabulation.execute_by_table(self, tree):
            return
        iterable = self.evaluate(tree.iter)

        def run(body: Callable[[], Any]) -> None:
            def visit(item: Value) -> None:
                self.bind(tree.target, item)
                body()

            iteration.each(self, iterable, visit)

        self._loop(tree, run)

    def _loop(self, tree: ast.While | ast.For, run: Callable[[Callable[[], Any]], None]) -> None:
        outside, breaks = self.frame, object()

        def body() -> None:
            self.frame = outside._replace(breaks=breaks, continues=(continues := object()))
            self.block(continues, partial(self.execute, tree.body))
            self.frame = outside

        def whole_loop() -> None:
            run(body)
            self.execute(tree.orelse)

        self.block(breaks, whole_loop)

    def _exec_Break(self, tree: ast.Break) -> None:
        self.jump(self.frame.breaks)

    def _exec_Continue(self, tree: ast.Continue) -> None:
        self.jump(self.frame.continues)

    def _exec_Return(self, tree: ast.Return) -> None:
        value = tree.value and self.evaluate(tree.value)
        if isinstance(self.scope.tree, syntax.Resume):
            variables.write(self, ".state", self.scope.tree.last_state, self.scope)
            self.jump(self.frame.returns, DONE)
        self.jump(self.frame.returns, value if self.scope.is_model else self.solid(value))

    def _exec_Suspend(self, tree: Any) -> None:
        self.jump(self.frame.returns, self.evaluate(tree.value))

    def _exec_Raise(self, tree: ast.Raise) -> None:
        if tree.exc is None and self.frame.handling:
            self.throw_again(self.frame.handling)
        if isinstance(tree, syntax.Unsettled) and getattr(self.scope.tree, "last_state", None) == syntax.ENDED:
            self.give_up(sequel=Sequel.RAISES)  # the generator is running, unless a handler has caught its exception
        named = tree.exc.func if isinstance(tree.exc, ast.Call) else tree.exc
        error = self.evaluate(named) if isinstance(named, ast.Name | ast.Attribute) else None
        if not (isinstance(error, type) and issubclass(error, Exception)):
            self.give_up()
        if self.catches(error):
            self._make_exception(error, tree)
        self.throw(error)

    _exec_Unsettled = _exec_Raise

    def throw_again(self, thrown: Record) -> None:
        (error,) = thrown.parts
        if isinstance(error, Choice):
            for_each_option(self, error, self.throw)
        self.throw(error)

    def _make_exception(self, error: type, tree: ast.Raise) -> None:
        """Evaluate an exception's arguments. Nothing can look at the exception, but they might draw or fail."""
        if any(is_written(member_of(error.__mro__, name)) for name in ("__init__", "__new__")):
            raise Unsupported("catching an exception that has its own __init__", "raise a plain one")
        for argument in (*getattr(tree.exc, "args", ()), *filter(None, [tree.cause])):
            self.evaluate(argument)
        self.require(not getattr(tree.exc, "keywords", ()))

    def _exec_Assert(self, tree: ast.Assert) -> None:
        if __debug__:
            self.require(self.test(tree.test), None if tree.msg else AssertionError, "AssertionError", Sequel.RAISES)

    def _exec_Try(self, tree: ast.Try) -> None:
        self.analysis.has_handlers |= not self.scope.is_model
        if not tree.finalbody:
            return self._try(tree)
        if syntax.yields(tree):
            raise Unsupported("a generator that yields inside a `try` with `finally`", "repeat its lines after the try")
        finished, since = object(), len(self.arrivals)

        def clean_up(leaving: list[Arrival]) -> Value:
            value = self.join(leaving)
            self.execute(tree.finalbody)
            return value

        self.attempt(partial(self._try, tree), finished)
        targets = dict.fromkeys(arrival.target for arrival in self.arrivals[since:])
        ways_out = {target: self.gather(target, since) for target in targets}
        for target, leaving in ways_out.items():
            self.attempt(partial(clean_up, leaving), target)
        self.join(self.gather(finished, since))

    def _exec_With(self, tree: ast.With) -> None:
        manager = tree.items[0].context_expr
        if not (isinstance(manager, ast.Call) and self.evaluate(manager.func) is contextlib.suppress):
            raise Unsupported("a `with` statement", "use try and finally, or open files at the top of the file")
        if len(tree.items) > 1 or tree.items[0].optional_vars:
            self._refuse(tree)
        self._exec_Try(syntax.suppressing(tree))

    def _try(self, tree: ast.Try) -> None:
        outside, finished = self.frame, object()
        handlers = [(self._classes(handler), object()) for handler in tree.handlers]
        sees_closing = any(issubclass(GeneratorExit, classes) for classes, _ in handlers)
        if sees_closing and any(map(syntax.yields, tree.body)):
            raise Unsupported("a generator that catches GeneratorExit as it is dropped", "catch Exception at most")

        def protected() -> None:
            self.frame = outside._replace(handlers=(*handlers, *outside.handlers))
            self.execute(tree.body)
            self.frame = outside
            self.execute(tree.orelse)

        def handle(handler: ast.ExceptHandler, raised: list[Arrival]) -> None:
            self.frame = outside._replace(handling=self.join(raised))
            if handler.name:
                variables.write(self, handler.name, variables.UNSET, self.scope)  # so a use of it is left to Python
            self.execute(handler.body)

        def whole() -> None:
            since = len(self.arrivals)
            self.attempt(protected, finished)
            for handler, (_, target) in zip(tree.handlers, handlers, strict=True):
                if raised := self.gather(target, since):
                    self.attempt(partial(handle, handler, raised), finished)
            raise DeadEnd

        self.block(finished, whole)

    def _classes(self, handler: ast.ExceptHandler) -> tuple[type, ...]:
        named = self.evaluate(handler.type) if handler.type else BaseException
        classes = named if isinstance(named, tuple) else (named,)
        if not all(isinstance(each, type) and issubclass(each, BaseException) for each in classes):
            raise Unsupported("an except clause whose classes vary", "name the classes")
        return classes

    def _exec_FunctionDef(self, tree: ast.FunctionDef) -> None:
        decorators = [self.evaluate(decorator) for decorator in tree.decorator_list]
        function = self.solid(self._eval_Lambda(tree))
        for at, decorator in enumerate(reversed(decorators)):
            function = self.at(at, partial(self.call, decorator, function))
        variables.write(self, tree.name, function, self.scope)

    def _exec_Import(self, tree: ast.Import) -> None:
        for alias in tree.names:
            module = natively(self, import_for, self.scope.function, alias.name, alias.asname and ("__name__",))
            variables.write(self, alias.asname or alias.name.partition(".")[0], module, self.scope)

    def _exec_ImportFrom(self, tree: ast.ImportFrom) -> None:
        names = tuple(alias.name for alias in tree.names)
        module = natively(self, import_for, self.scope.function, tree.module or "", names, tree.level)
        for alias in tree.names:
            variables.write(self, alias.asname or alias.name, natively(self, getattr, module, alias.name), self.scope)
