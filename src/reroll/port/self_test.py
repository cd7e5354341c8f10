"""Writes a port's self-test: a main program that makes the calls of some `Case`s, and compares their results.

All the text comes from the self-test's forms, which `languages.table` lists. A case begins with the form "restart",
which makes a seeded generator. Its calls then share that generator, so none may be skipped: after a call that the port
lacks, every later result would be wrong. A call without a result is still written, for its draws.
"""

import json
from collections.abc import Callable, Iterable

from reroll.port.checking import Case
from reroll.port.lowering import Code
from reroll.port.program import Expression, Function
from reroll.port.reading.building import const, read
from reroll.port.writing import Writer, indented, plain

LIBRARY_TOLERANCE = 1e-9  # The relative error that is allowed after exp, log and the like, as docs/porting.md says.

Match = Callable[[str, tuple[object, ...]], Function | None]


def self_test_of(cases: Iterable[Case], writer: Writer, match: Match, class_name: str) -> str:
    """Return the self-test's text. `match` finds the port's function for a call, and a case ends where none fits."""
    test, forms = _SelfTest(writer), writer.forms
    writer.owner = forms.get("test owner", "rng.")  # This is never undone, so the port's functions must be written.
    for case in cases:
        if not (seeding := match("seed", (case.seed,))):
            continue
        seed = writer.literal(case.seed, writer.type_of(seeding.parameters[0]))
        test.lines.append(forms["restart"].format(class_name=class_name, seed=seed))
        for name, args, result in case.calls:
            if not (function := match(name, args)):
                break
            text = json.dumps(plain(f"{name}({', '.join(map(repr, args))}) from seed {case.seed}"))
            test.add(function, args, result, text)
    lines = indented(test.lines)
    if writer.language.is_a_class and writer.language.types:  # In C#, the test is a method of a second class.
        lines = indented(lines)
    return forms["self-test"].format(class_name=class_name, checks="\n".join(lines), count=test.count)


def _constants(args: tuple[object, ...]) -> tuple[Expression, ...]:
    """Return the arguments that are numbers, as expressions."""
    return tuple(const(arg) for arg in args if isinstance(arg, int | float))


class _SelfTest:
    """Collects the lines of a self-test, and counts its checks."""

    def __init__(self, writer: Writer) -> None:
        self.writer, self.forms = writer, writer.forms
        self.lines: list[str] = []
        self.count = 0

    def add(self, function: Function, args: tuple[object, ...], result: object, text: str) -> None:
        """Add a call, and the check of its result. `text` is the string that the test prints if the check fails."""
        writer = self.writer
        if function.takes_list:
            self._add_list_call(function, args, result, text)
        elif isinstance(result, tuple | list) and function.result:
            # Only C returns several numbers, so this is written in C.
            writer.names[function.result] = "out"
            self.count += 1
            call = writer.call(function, (*_constants(args), read(function.result)))
            test = " && ".join(
                f"out[{i}] == {writer.literal(x, writer.type_of(function.result))}" for i, x in enumerate(result)
            )
            self.lines.append(f"{{ {writer.form('array', function.result)} {call}; check({test}, {text}); }}")
        else:
            self._add_number(function, writer.call(function, _constants(args)), result, text)

    def _check(self, test: object, text: str) -> None:
        self.lines.append(self.forms["check"].format(test=test, text=text))
        self.count += 1

    def _add_number(self, function: Function, call: Code, result: object, text: str) -> None:
        """Add a call, and compare its result if that is a number. Otherwise the call is only made."""
        if not (function.result and isinstance(result, int | float)):
            self.lines.append(self.forms["statement"].format(text=call))
            return
        writer, type_ = self.writer, "F64" if call.type == "F32" else call.type
        expected = writer.literal(result, type_)
        if type_ == "F64" and function.uses_library:  # Its last bit differs between systems.
            error = writer.apply("abs", type_, [writer.apply("sub", type_, [call, expected])])
            self._check(
                writer.apply("le", type_, [error, writer.literal(LIBRARY_TOLERANCE * abs(result), type_)], "BOOL"), text
            )
        else:
            self._check(writer.apply("eq", type_, [call, expected]), text)

    def _add_list_call(self, function: Function, args: tuple[object, ...], result: object, text: str) -> None:
        """Add a shuffle or a pick. Each item is replaced by a number from 1, since a list of C or C# has one type."""
        items = list(args) if function.is_variadic else next(x for x in args if isinstance(x, list))
        others = () if function.is_variadic else _constants(args)

        def numbered(values: list[object]) -> str:
            return ", ".join(str(items.index(value) + 1) for value in values)

        if function.is_variadic and "values parameter" in self.forms:
            call = self.writer.call(function, others, numbered(items) or self.forms.get("test no values", ""))
        else:
            form = self.forms["test list"]
            if not items:
                form = self.forms.get("test empty list", form)
            self.lines.append(form.format(values=numbered(items), count=len(items)))
            call = self.writer.call(function, others)
        if function.gives == "item" and result in items:
            # A pick is checked by the number of the item that it gives.
            picked = Code(self.forms.get("test item", "{call}").format(call=call), "I32")
            self._check(self.writer.apply("eq", "I32", [picked, Code(numbered([result]), "I32")]), text)
            return
        self._add_number(function, call, result, text)
        # A shuffle is checked by the order in which it has left the list.
        if items and isinstance(result, list):
            self._check(self.forms["test order"].format(values=numbered(result)), text)
