"""Executing statements. A statement whose class has no `_exec_` method here is refused.

To add a statement, write its `_exec_` method, within the rules in `core.machine`. If it binds names, `source.bindings`
must know them. If it has a body that may `yield`, a kept generator refuses it until `generators._States` can cut it up.
`break`, `continue` and `return` are jumps to the targets in `Frame`. A target is a fresh `object()`.
"""

import ast
import contextlib
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control import exceptions, patterns, retries, speculation, tabulation, variables
from reroll.compiler.frontend.control.expressions import Evaluator
from reroll.compiler.frontend.core import loops
from reroll.compiler.frontend.core.cases import natively
from reroll.compiler.frontend.core.frames import Mode, Target
from reroll.compiler.frontend.core.symbols import Value
from reroll.compiler.frontend.models.iterator_models import DONE
from reroll.compiler.frontend.operations import any_order, iteration, objects, operators, subscripts
from reroll.compiler.frontend.reading import generators, syntax
from reroll.compiler.frontend.reading.source import OPERATORS
from reroll.compiler.ir import witness
from reroll.compiler.ir.blocks import Sequel
from reroll.compiler.ir.opcodes import Op
from reroll.files import import_for

Body = Callable[[], None]  # analyses one round of the user's statements in a loop

_MAX_QUOTED = 40  # characters of a refused statement


class Executor(Evaluator):
    """Each `_exec_...` method executes the syntax node of that name."""

    def execute(self, statements: list[ast.stmt]) -> None:
        filename = self.scope.function.__code__.co_filename
        is_users = witness.is_users_file(filename)
        for statement in statements:
            if is_users:
                self.place = f"{filename}, line {statement.lineno}"
                if self.analysis.witnesses:
                    self._note_line(filename, statement.lineno)
            outer, self.site = self.site, self.site.child(statement)
            getattr(self, "_exec_" + type(statement).__name__, self._refuse)(statement)
            self.site = outer

    def accept_evidence(self, line: witness.Line) -> bool:
        """Return whether evidence from this line counts. An unreliable line is recorded as one to ignore everywhere."""
        if self.frame.mode is Mode.UNRELIABLE:
            self.analysis.decisions.ignored.add(line)
        return self.frame.mode is Mode.COUNTED and line not in self.analysis.decisions.ignored

    def _note_line(self, filename: str, number: int) -> None:
        """Tell the witness that this line has run, if it is one of those that CPython's side watches."""
        if number in self.analysis.marked_lines(filename) and self.accept_evidence((filename, number)):
            self.step(Op.NOTE, (witness.branch_bit(number), 0))

    def _refuse(self, tree: ast.stmt) -> NoReturn:
        if isinstance(tree, ast.ClassDef):
            raise Unsupported("a class inside a function", "move it to the top of the file")
        first_line = ast.unparse(tree).splitlines()[0]
        raise Unsupported(f"`{first_line[:_MAX_QUOTED]}`", "say it with plain statements")

    def _exec_Pass(self, tree: ast.stmt) -> None:
        pass

    _exec_Nonlocal = _exec_Global = _exec_Pass  # `source.local_names` has seen to these

    def _exec_Expr(self, tree: ast.Expr) -> None:
        value, on_yield = tree.value, self.frame.on_yield
        if on_yield and isinstance(value, ast.Yield):
            item = self.evaluate(value.value) if value.value else None
            on_yield(self.solid(item))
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
            if any_order.is_dict(owner):  # `counts[key] += 1` may commute, which a plain get and set would not show
                # Evaluating a name or a literal has no effect, so it may be done before the look-up.
                is_plain = isinstance(tree.op, ast.Add) and isinstance(tree.value, ast.Constant | ast.Name)
                amount = self.evaluate(tree.value) if is_plain else None
                is_sum = isinstance(tree.op, ast.Add | ast.Sub)
                any_order.update_item(self, owner, key, updated, is_sum, amount)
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
        is_kept_generator = isinstance(self.scope.tree, generators.Resume)  # which keeps its variables in cells
        if is_kept_generator or name in self.analysis.decisions.cells.get(self.scope.tree, ()):
            raise Unsupported("deleting a variable that a closure shares", "leave it")
        variables.write(self, name, variables.UNSET, self.scope)

    def _exec_If(self, tree: ast.If) -> None:
        condition = self.test(tree.test)
        if not speculation.try_storing_either_way(self, tree, condition):
            self.branch(condition, partial(self.execute, tree.body), partial(self.execute, tree.orelse))

    def _exec_Match(self, tree: ast.Match) -> None:
        subject = self.solid(self.evaluate(tree.subject))
        matched = object()  # the target after the whole statement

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
        def run(body: Body) -> None:
            ended = object()
            self.block(ended, partial(self._repeat_while, tree, body, ended))

        self._loop(tree, run)

    def _repeat_while(self, tree: ast.While, body: Body, ended: Target) -> NoReturn:
        """Write the rounds of a `while` loop, which jumps to `ended` when its test fails.

        If the first test is done ahead of the loop, each round ends with the test. Otherwise each begins with it.
        """
        if self.analysis.for_lanes:  # every lane that enters a loop runs a round
            self.leave_loop_unless(self.test(tree.test), ended, is_first_test=True)
            is_tested_ahead = True
        else:
            is_tested_ahead = retries.try_testing_ahead(self, tree, ended)

        def one_round() -> None:
            if not is_tested_ahead:
                self.leave_loop_unless(self.test(tree.test), ended)
            if not self.scope.is_model or self.frame.on_yield:  # a model's own loops all end
                self.step(Op.SPEND, (1,))  # a seed that runs out of fuel is left undecided, so no kernel hangs
            body()
            if is_tested_ahead:
                self.leave_loop_unless(self.test(tree.test), ended)

        loops.repeat(self, one_round)

    def _exec_For(self, tree: ast.For) -> None:
        if tabulation.try_by_table(self, tree):
            return
        iterable = self.evaluate(tree.iter)

        def run(body: Body) -> None:
            def visit(item: Value) -> None:
                self.bind(tree.target, item)
                body()

            iteration.each(self, iterable, visit)

        self._loop(tree, run)

    def _loop(self, tree: ast.While | ast.For, run: Callable[[Body], None]) -> None:
        """Provide what both kinds of loop have: `break`, `continue` and `else`. `run` writes the rounds."""
        outside = self.frame
        breaks = object()

        def body() -> None:
            continues = object()
            self.frame = outside._replace(breaks=breaks, continues=continues)
            self.block(continues, partial(self.execute, tree.body))
            self.frame = outside

        def whole_loop() -> None:
            run(body)
            self.execute(tree.orelse)

        self.block(breaks, whole_loop)

    def _exec_Break(self, tree: ast.Break) -> NoReturn:
        self.jump(self.frame.breaks)

    def _exec_Continue(self, tree: ast.Continue) -> NoReturn:
        self.jump(self.frame.continues)

    def _exec_Return(self, tree: ast.Return) -> NoReturn:
        value = self.evaluate(tree.value) if tree.value else None
        if isinstance(self.scope.tree, generators.Resume):
            variables.write(self, generators.STATE, self.scope.tree.last_state, self.scope)
            value = DONE
        elif not self.scope.is_model:  # a model may return a generator, to be inlined by its caller
            value = self.solid(value)
        self.jump(self.frame.returns, value)

    def _exec_Suspend(self, tree: generators.Suspend) -> NoReturn:
        assert tree.value
        self.jump(self.frame.returns, self.evaluate(tree.value))

    def _exec_Unsettled(self, tree: generators.Unsettled) -> NoReturn:
        """Give up on resuming a generator that has neither yielded nor ended.

        A true generator is in that state only if it is running or has raised. Python raises an error for the first,
        and the second has stopped the filter already, unless the filter has handlers (see `Context.surely_raises`).
        The model of an iterator such as `map` may also just have run out, and then Python may do anything.
        """
        resume = self.scope.tree
        is_final = isinstance(resume, generators.Resume) and resume.last_state == generators.ENDED
        self.give_up(sequel=Sequel.RAISES if is_final else Sequel.UNKNOWN)

    def _exec_Raise(self, tree: ast.Raise) -> NoReturn:
        exceptions.execute_raise(self, tree)

    def _exec_Assert(self, tree: ast.Assert) -> None:
        if __debug__:
            error = None if tree.msg else AssertionError  # a message is not compiled, so then no handler may catch it
            self.require(self.test(tree.test), error, "AssertionError", Sequel.RAISES)

    def _exec_Try(self, tree: ast.Try) -> None:
        exceptions.execute_try(self, tree)

    def _exec_With(self, tree: ast.With) -> None:
        manager = tree.items[0].context_expr
        if not (isinstance(manager, ast.Call) and self.evaluate(manager.func) is contextlib.suppress):
            raise Unsupported("a `with` statement", "use try and finally, or open files at the top of the file")
        if len(tree.items) > 1 or tree.items[0].optional_vars:
            self._refuse(tree)
        self._exec_Try(syntax.suppressing(tree, manager))

    def _exec_FunctionDef(self, tree: ast.FunctionDef) -> None:
        decorators = [self.evaluate(decorator) for decorator in tree.decorator_list]
        function = self.solid(self._eval_Lambda(tree))
        for position, decorator in enumerate(reversed(decorators)):
            function = self.at(position, partial(self.call, decorator, function))
        variables.write(self, tree.name, function, self.scope)

    def _exec_Import(self, tree: ast.Import) -> None:
        for alias in tree.names:
            # As with `__import__`, `a.b` gives the package `a`, unless some name is asked of it.
            names = ("__name__",) if alias.asname else None
            module = natively(self, import_for, self.scope.function, alias.name, names)
            variables.write(self, alias.asname or alias.name.partition(".")[0], module, self.scope)

    def _exec_ImportFrom(self, tree: ast.ImportFrom) -> None:
        names = tuple(alias.name for alias in tree.names)
        module = natively(self, import_for, self.scope.function, tree.module or "", names, tree.level)
        for alias in tree.names:
            variables.write(self, alias.asname or alias.name, natively(self, getattr, module, alias.name), self.scope)
