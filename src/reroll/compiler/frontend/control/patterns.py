"""The patterns of `match`. Each becomes a chain of tests, which stops at the first that fails."""

import ast
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from reroll.compiler.errors import Unsupported
from reroll.compiler.frontend.control import variables
from reroll.compiler.frontend.control.expressions import Evaluator
from reroll.compiler.frontend.core.symbols import Condition, Value, Whole, settle_whole
from reroll.compiler.frontend.core.values import class_of
from reroll.compiler.frontend.models import sequence_models
from reroll.compiler.frontend.operations import objects, operators, sequences, subscripts
from reroll.compiler.ir.heap import Site
from reroll.compiler.ir.opcodes import Op

Test = Callable[[], Condition]
# `case int(x)` binds the whole subject for these classes, and not an attribute.
_MATCH_THEMSELVES = (bool, bytes, dict, float, frozenset, int, list, set, str, tuple)


def matches(machine: Evaluator, pattern: ast.pattern, subject: Value) -> Condition:
    """Whether the subject matches. As in Python, the names are bound only once the whole pattern has matched."""
    names = [node.name for node in ast.walk(pattern) if isinstance(node, ast.MatchAs | ast.MatchStar) and node.name]
    site, scopes = machine.site.child(pattern), machine.open_scopes  # captures wait in a scope of their own
    machine.open_scopes |= {site}
    machine.variables.update({(site, name): variables.UNSET for name in names})

    def bind_names() -> bool:
        for name in names:
            value = machine.variables[site, name]
            # A match has set every name, but its type may still allow UNSET, which this branch takes out.
            machine.branch(operators.identical(machine, value, variables.UNSET), machine.give_up)
            variables.write(machine, name, machine.refined(value), machine.scope)
        return True

    result = machine.branch(_Matcher(machine, site).test(pattern, subject), bind_names, lambda: False)
    machine.open_scopes = scopes
    return result


@dataclasses.dataclass
class _Matcher:
    """Tests patterns, and keeps what they capture in the variables of `site`."""

    machine: Evaluator
    site: Site

    def test(self, pattern: ast.pattern, subject: Value) -> Condition:
        machine = self.machine
        if isinstance(pattern, ast.MatchValue):
            return operators.truth(machine, operators.compare(machine, "eq", subject, machine.evaluate(pattern.value)))
        if isinstance(pattern, ast.MatchSingleton):
            return operators.identical(machine, subject, pattern.value)
        if isinstance(pattern, ast.MatchOr):
            misses = [partial(self._misses, each, subject) for each in pattern.patterns]
            return operators.negate(machine, self._all(misses))
        if isinstance(pattern, ast.MatchAs | ast.MatchStar):
            if pattern.name:
                machine.variables[self.site, pattern.name] = subject
            inner = getattr(pattern, "pattern", None)
            return inner is None or self.test(inner, subject)
        if isinstance(pattern, ast.MatchSequence):
            return machine.at(pattern, partial(machine.spread, subject, partial(self._sequence, pattern.patterns)))
        if isinstance(pattern, ast.MatchClass):
            return machine.at(pattern, partial(machine.spread, subject, partial(self._instance, pattern)))
        if isinstance(pattern, ast.MatchMapping) and not pattern.rest:
            return machine.at(pattern, partial(machine.spread, subject, partial(self._mapping, pattern)))
        raise Unsupported(f"the pattern `{ast.unparse(pattern)[:40]}`", "use if and elif")

    def _misses(self, pattern: ast.pattern, subject: Value) -> Condition:
        return operators.negate(self.machine, self.test(pattern, subject))

    def _all(self, tests: Sequence[Test]) -> Condition:
        """Whether all the tests hold. Each runs only on the path where those before it have held."""
        return not tests or self.machine.branch(tests[0](), partial(self._all, tests[1:]), lambda: False)

    def _sequence(self, parts: list[ast.pattern], subject: Value) -> Condition:
        machine, cls = self.machine, class_of(subject)
        if not issubclass(cls, Sequence) or issubclass(cls, str | bytes | bytearray):
            return False
        if not sequences.is_sequence(subject):
            raise Unsupported(f"matching a {cls.__name__} as a sequence", "make it a list first")
        # The position of the `*`, or one past the last part if there is none.
        star = next((position for position, part in enumerate(parts) if isinstance(part, ast.MatchStar)), len(parts))
        size = sequences.length(machine, subject)

        def test_part(position: int) -> Condition:
            if position == star:
                count = operators.binary(machine, "sub", size, len(parts) - 1)
                return self.test(
                    parts[position], machine.call(sequence_models.list_slice, subject, position, count, list)
                )
            index: Whole = position
            if position > star:  # it counts from the end
                index = settle_whole(machine.graph.op(Op.ADD, machine.refined(size), position - len(parts)))

            return self.test(parts[position], sequences.item_at(machine, subject, index))

        if star == len(parts):
            fits = partial(operators.compare_numbers, machine, "eq", size, len(parts))
        else:
            fits = partial(operators.compare_numbers, machine, "ge", size, len(parts) - 1)
        return self._all([fits, *(partial(test_part, position) for position in range(len(parts)))])

    def _mapping(self, pattern: ast.MatchMapping, subject: Value) -> Condition:
        machine, cls = self.machine, class_of(subject)
        if not issubclass(cls, Mapping):
            return False
        if cls is not dict or not all(isinstance(key, ast.Constant) for key in pattern.keys):
            raise Unsupported(f"this pattern on a {cls.__name__}", "use if and elif")

        def test_part(key: Value, part: ast.pattern) -> Condition:
            return self.test(part, subscripts.get_item(machine, subject, key))

        keys = [machine.evaluate(key) for key in pattern.keys]
        present = [partial(subscripts.contains, machine, subject, key) for key in keys]
        return self._all([*present, *(partial(test_part, *pair) for pair in zip(keys, pattern.patterns, strict=True))])

    def _instance(self, pattern: ast.MatchClass, subject: Value) -> Condition:
        machine, cls = self.machine, self.machine.evaluate(pattern.cls)
        if objects.is_instance(machine, subject, cls) is False:
            return False
        if cls in _MATCH_THEMSELVES and len(pattern.patterns) == 1 and not pattern.kwd_attrs:
            return self.test(pattern.patterns[0], subject)
        names = [*getattr(cls, "__match_args__", ())[: len(pattern.patterns)], *pattern.kwd_attrs]
        parts = [*pattern.patterns, *pattern.kwd_patterns]
        machine.require(isinstance(cls, type) and len(set(names)) == len(parts), what="TypeError")
        values = [objects.get_attribute(machine, subject, name, machine.give_up) for name in names]
        return self._all([partial(self.test, part, value) for part, value in zip(parts, values, strict=True)])
