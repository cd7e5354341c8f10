"""The code of a port's self-test."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from reroll.port.checking import Case
from reroll.port.lowering import Code
from reroll.port.program import Function
from reroll.port.reading.building import const, read
from reroll.port.writing import Writer, indented, plain

Match = Callable[[str, tuple[Any, ...]], Function | None]


def self_test_of(cases: Iterable[Case], writer: Writer, match: Match, class_name: str) -> str:
    """A case ends at the first call that the port does not have."""
    test, forms = _SelfTest(writer), writer.forms
    writer.owner = forms.get("test owner", "rng.")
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
    lines = indented(indented(test.lines) if writer.language.has_overloads else test.lines)
    return forms["self-test"].format(class_name=class_name, checks="\n".join(lines), count=test.count)


class _SelfTest:
    def __init__(self, writer: Writer) -> None:
        self.w, self.forms, self.lines, self.count = writer, writer.forms, list[str](), 0

    def add(self, function: Function, args: tuple[Any, ...], result: Any, text: str) -> None:
        w = self.w
        if function.takes_list:
            self._add_list_call(function, args, result, text)
        elif isinstance(result, tuple | list) and function.result:
            w.names[function.result], self.count = "out", self.count + 1
            call = w.call(function, (*map(const, args), read(function.result)))
            test = " && ".join(f"out[{i}] == {w.literal(x, w.type_of(function.result))}" for i, x in enumerate(result))
            self.lines.append(f"{{ {w.form('array', function.result)} {call}; check({test}, {text}); }}")
        else:
            self._add_number(function, w.call(function, tuple(map(const, args))), result, text)

    def _check(self, test: object, text: str) -> None:
        self.lines.append(self.forms["check"].format(test=test, text=text))
        self.count += 1

    def _add_number(self, function: Function, call: Code, result: Any, text: str) -> None:
        if not (function.result and isinstance(result, int | float)):
            self.lines.append(self.forms["statement"].format(text=call))
            return
        w, type_ = self.w, "F64" if call.type == "F32" else call.type
        expected = w.literal(result, type_)
        if type_ == "F64" and function.uses_library:  # their last bit differs between systems
            error = w.apply("abs", type_, [w.apply("sub", type_, [call, expected])])
            self._check(w.apply("le", type_, [error, w.literal(1e-9 * abs(result), type_)], "BOOL"), text)
        else:
            self._check(w.apply("eq", type_, [call, expected]), text)

    def _add_list_call(self, function: Function, args: tuple[Any, ...], result: Any, text: str) -> None:
        """Each item is replaced by a number, from 1, since a list of C or C# has one type."""
        items = list(args) if function.is_variadic else next(x for x in args if isinstance(x, list))
        others = () if function.is_variadic else tuple(const(x) for x in args if x is not items)

        def numbered(values: list[Any]) -> str:
            return ", ".join(str(items.index(value) + 1) for value in values)

        if function.is_variadic and "values parameter" in self.forms:
            call = self.w.call(function, others, numbered(items) or self.forms.get("test no values", ""))
        else:
            form = self.forms.get("" if items else "test empty list", self.forms["test list"])
            self.lines.append(form.format(values=numbered(items), count=len(items)))
            call = self.w.call(function, others)
        if function.gives == "item" and result in items:
            picked = Code(self.forms.get("test item", "{call}").format(call=call), "I32")
            self._check(self.w.apply("eq", "I32", [picked, Code(numbered([result]), "I32")]), text)
            return
        self._add_number(function, call, result, text)
        if items and isinstance(result, list):
            self._check(self.forms["test order"].format(values=numbered(result)), text)
