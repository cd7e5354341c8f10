"""A whole file: the calls that translate, under their names, and its self-test."""

import inspect
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from reroll.engines import Engine
from reroll.port import checking
from reroll.port.calls import LISTS, Call
from reroll.port.languages.csharp import pascal_case
from reroll.port.languages.table import Language
from reroll.port.lowering import RANGES, TOO_WIDE
from reroll.port.program import MAX_WHOLE_REAL, Function, Untranslatable
from reroll.port.reading import Translation
from reroll.port.self_test import self_test_of
from reroll.port.writing import Names, Writer, comment, indented


def prefix_of(engine: type[Engine]) -> str:
    return Names(()).new(engine.name.lower()) + "_"


def _written_in_hexadecimal(engine: type[Engine]) -> set[int]:
    texts = []
    for each in engine.__mro__:
        with suppress(OSError, TypeError):
            texts.append(inspect.getsource(inspect.getmodule(each) or each))
    return {int(digits, 16) for digits in re.findall(r"\b0x([0-9a-fA-F]+)", " ".join(texts))}


def _is_a_roll(trial: tuple[tuple[int, ...], int]) -> bool:
    args, result = trial
    return min(0, *args) <= result <= max(1, *args)


class SourceFile:
    """A port's text. The constructor raises Untranslatable unless all the calls can be written."""

    def __init__(self, engine: type[Engine], language: Language, calls: list[Call], is_final: bool = False) -> None:
        self.engine, self.language, self._translation = engine, language, Translation(engine)
        self.functions = dict(
            zip(calls, self._translation.functions_for([call.request for call in calls]), strict=True)
        )
        self._writer = writer = Writer(language, _written_in_hexadecimal(engine) if is_final else set())
        self._class_name, self._by_count = pascal_case(prefix_of(engine)) + "Random", dict[str, Call]()
        self._file_name = prefix_of(engine) + "random"
        for call, function in self.functions.items():
            if function.public_name:
                raise Untranslatable(f"it is another name for {function.public_name}")
            if function.result and function.result.length is not None and (language.is_a_class or not language.types):
                raise Untranslatable("it returns several numbers")
            if function.result and writer.type_of(function.result) == "B64":
                raise Untranslatable(TOO_WIDE)
            function.public_name, writer.names[function] = call.name, self._name(call)
        if is_final and ("narrow", "I53") in language.operations:
            self._narrow_results()
        for field in self._translation.fields.values():
            if not field.is_optional:
                writer.field_name(field)
        for function in self.functions.values():
            writer.write(function)

    def _name(self, call: Call) -> str:
        others = [other for other in self.functions if other.name == call.name and other is not call]
        name = self.language.spelling(call.name)
        if self.language.has_overloads:
            earlier = (self._writer.names.get(self.functions[other]) for other in others)
            return next(filter(None, earlier), None) or self._writer.members.new(name)
        is_counted = any(len(other.kinds) != len(call.kinds) for other in others)
        kinds = [
            kind
            for other in others
            if len(other.kinds) == len(call.kinds)
            for kind, theirs in zip(call.kinds, other.kinds, strict=True)
            if kind != theirs
        ]
        if is_counted and not kinds:
            self._by_count[name] = call  # the longest comes last
        count = str(len(call.kinds)) if is_counted else ""
        return self._writer.members.new(name + count + (f"_{kinds[0]}" if kinds and not call.takes_list else ""))

    def _narrow_results(self) -> None:
        """Find the calls whose results fit a narrow type.

        Interval arithmetic cannot, so trials suggest it and the port checks.
        """
        calls = [call for call in self.functions if not call.takes_list]
        made = [each for case in checking.cases(self.engine, calls, 30) for each in case.calls]
        for call, function in self.functions.items():
            trials = [(args, result) for name, args, result in made if self._match(name, args) is function]
            is_wide = (
                function.result and function.result.length is None and self._writer.type_of(function.result) == "I53"
            )
            if is_wide and set(call.kinds) == {"int"} and trials and all(map(_is_a_roll, trials)):
                self._writer.narrow_results |= {function.result} if function.result else set()

    def _match(self, name: str, args: tuple[Any, ...]) -> Function | None:
        def fits(x: Any, kind: str, wholes: tuple[int, int]) -> bool:
            if kind in LISTS:
                return isinstance(x, list)
            if kind == "float":
                return type(x) in (int, float) and abs(x) <= MAX_WHOLE_REAL
            return type(x).__name__ == kind and wholes[0] <= x <= wholes[1]

        for call, function in self.functions.items():
            if call.name == name and function.is_variadic:
                return function
        same = (call for call in self.functions if call.name == name and len(call.kinds) == len(args))
        fitting = (call for call in same if all(fits(x, k, call.wholes) for x, k in zip(args, call.kinds, strict=True)))
        return next((self.functions[call] for call in fitting), None)

    def text(self, left_out: dict[str, str], cases: Iterable[checking.Case] | None) -> str:
        w, forms, is_a_class = self._writer, self.language.forms, self.language.is_a_class
        test = "" if cases is None else self_test_of(cases, w, self._match, self._class_name)
        is_c = "no parameters" in forms  # where a function must come before its callers
        order = w.functions if is_c else dict.fromkeys([*self.functions.values(), *w.functions])
        functions = ["\n".join(w.functions[each]) for each in order]
        functions += [self._dispatcher(name) for name in self._by_count if "by count" in forms]
        fields = "\n".join(w.form("array field line" if each.length else "field line", each) for each in w.fields)
        helpers = self._helpers("\n".join([*functions, *w.tables, fields, test]))
        parts = {"fields": [fields], "functions": functions, "helpers": helpers, "tables": w.tables}
        seeding = next(function for call, function in self.functions.items() if call.name == "seed")
        text = forms["file"].format(
            comment="\n".join(self._introduction(left_out)),
            guard=f"REROLL_{prefix_of(self.engine).upper()}H",
            class_name=self._class_name,
            seed_type=self.language.types.get(w.type_of(seeding.parameters[0])),
            starts="\n".join(indented(w.form("optional start", each) for each in w.fields if each.is_optional)) or "\0",
            **{
                key: "\n".join((indented if key in self.language.indented_parts else list)(["\n\n".join(each)]))
                for key, each in parts.items()
            },
        )
        text = re.sub(r"\n{3,}", "\n\n", text.replace("\0\n", "")).replace("\n\n}", "\n}").rstrip() + "\n" + test
        text += forms.get("ending", "").format(class_name=self._class_name)
        text = text.replace("$$", self._class_name)
        return re.sub(r"\$(?=\w)", self.language.helper_prefix if is_a_class else prefix_of(self.engine), text)

    def _dispatcher(self, name: str) -> str:
        """The function under the plain name, which picks a variant by the number of arguments."""
        values = list(map(Names(self._writer.reserved).new, self._by_count[name].parameter_names))
        optional = ", ".join(f"{value} = null" for value in values)
        return self.language.forms["by count"].format(name=name, values=", ".join(values), optional=optional)

    def _helpers(self, text: str) -> list[str]:
        found: set[str] = set()
        while more := set(re.findall(r"\$(\w+)", text)) & (self.language.helpers.keys() - found):
            found |= more
            text = "".join(self.language.helpers[name] for name in more)
        return [source for name, source in self.language.helpers.items() if name in found]

    def _introduction(self, left_out: dict[str, str]) -> list[str]:
        engine, forms, say = self.engine, self.language.forms, partial(comment, language=self.language)
        example, *advice = forms["usage"].format(class_name=self._class_name, file_name=self._file_name).split("\n")
        lines = say(f"{engine.title or engine.name}. Written by `reroll port`.") + say(f"Evidence: {engine.evidence}.")
        lines += [f"{forms['comment']} {line}".rstrip() for line in ("", f"    {example}", "", *advice)]
        wide = (
            "63"
            if next(iter(self.functions)).wholes == RANGES["I64"] and next(iter(self.functions)).kinds == ("int",)
            else "50"
        )
        lines += say(f"Whole-number arguments must fit 32 bits with a sign, and seeds {wide} bits and a sign.")
        if self._writer.uses_library:
            lines += say("It calls exp, log, sin or cos, whose last bit may differ from one system to another.")
        reasons: dict[str, list[str]] = {}
        for name, reason in left_out.items():
            reasons.setdefault(reason.rstrip("."), []).append(name)
        return lines + [line for why, names in reasons.items() for line in say(f"Left out: {', '.join(names)}: {why}.")]
