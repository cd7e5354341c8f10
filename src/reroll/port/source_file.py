"""Assembles a port's file: it names the public functions, has them written, and fills the language's template."""

import inspect
import re
from collections.abc import Iterable
from contextlib import suppress

from reroll.engines import Engine
from reroll.port import checking
from reroll.port.calls import Call
from reroll.port.languages.csharp import pascal_case
from reroll.port.languages.table import Language
from reroll.port.lowering import RANGES, TOO_WIDE
from reroll.port.program import MAX_WHOLE_REAL, Function, Untranslatable
from reroll.port.reading import Translation
from reroll.port.self_test import self_test_of
from reroll.port.writing import Names, Writer, comment, indented

# How often each call is tried for each seed, to see whether its results stay between its arguments. Too few trials
# could give a wide result a narrow type, and the port's check of that result would then fail.
NARROWING_ROUNDS = 30
_DROPPED_LINE = "\0"  # A part of the template that is filled with this loses its whole line.


def prefix_of(engine: type[Engine]) -> str:
    """Return the start of the port's global names, such as "gm8_"."""
    return Names(()).new(engine.name.lower()) + "_"


def _written_in_hexadecimal(engine: type[Engine]) -> set[int]:
    """Return the numbers that the engine's source files write in hexadecimal, so that the port can do the same."""
    texts = []
    for each in engine.__mro__:
        with suppress(OSError, TypeError):
            texts.append(inspect.getsource(inspect.getmodule(each) or each))
    return {int(digits, 16) for digits in re.findall(r"\b0x([0-9a-fA-F]+)", " ".join(texts))}


def _is_within_arguments(trial: checking.Trial) -> bool:
    """Whether the result lies in the span of 0, 1 and the arguments, as that of `Range(a, b)` does."""
    numbers = [0, 1, *(arg for arg in trial.args if isinstance(arg, int))]
    return isinstance(trial.result, int) and min(numbers) <= trial.result <= max(numbers)


class SourceFile:
    """A port of some calls. The constructor raises Untranslatable unless all of them can be written.

    Most instances only test that. The one with `is_final` also takes the slow steps that make the text read better.
    """

    def __init__(self, engine: type[Engine], language: Language, calls: list[Call], is_final: bool = False) -> None:
        self.engine, self.language = engine, language
        translation = Translation(engine)
        functions = translation.functions_for([call.request for call in calls])
        self.functions = dict(zip(calls, functions, strict=True))
        self._writer = Writer(language, _written_in_hexadecimal(engine) if is_final else set())
        self._class_name = pascal_case(prefix_of(engine)) + "Random"
        # For each name whose variants differ in their number of arguments, the variant with the most.
        self._longest_variants: dict[str, Call] = {}
        for call, function in self.functions.items():
            self._check_public(function)
            function.public_name = call.name
            self._writer.names[function] = self._name(call)
        if is_final and ("narrow", "I53") in language.operations:  # The language can check a narrowing.
            self._narrow_results()
        for field in translation.fields.values():
            if not field.is_optional:  # An optional field is left out unless a function uses it.
                self._writer.field_name(field)
        for function in functions:
            self._writer.write(function)

    def _check_public(self, function: Function) -> None:
        """Raise Untranslatable unless the function can be one of the port's public ones."""
        if function.public_name:
            raise Untranslatable(f"it is another name for {function.public_name}")
        if function.result_length:
            raise Untranslatable("it returns a list whose length varies")
        if function.result and function.result.length is not None and not self.language.returns_arrays:
            raise Untranslatable("it returns several numbers")
        if function.result and self._writer.type_of(function.result) == "B64":  # No exact type holds it.
            raise Untranslatable(TOO_WIDE)

    def _name(self, call: Call) -> str:
        """Return the public name of one variant of a call.

        With overloads, all the variants share one name. Otherwise a variant gets its number of arguments if those
        differ (`nextInt1`), and then the kind of the first argument in which it differs from the rest (`Range_int`).
        """
        others = self._other_variants(call)
        name = self.language.spelling(call.name)
        if self.language.has_overloads:
            for other in others:
                if shared_name := self._writer.names.get(self.functions[other]):
                    return shared_name
            return self._writer.members.new(name)
        as_long = [other for other in others if len(other.kinds) == len(call.kinds)]
        own_kinds = [
            mine for other in as_long for mine, theirs in zip(call.kinds, other.kinds, strict=True) if mine != theirs
        ]
        suffix = ""
        if len(as_long) < len(others):
            suffix = str(len(call.kinds))
            if not own_kinds:
                self._longest_variants[name] = call  # `calls.variants` gives them from the shortest to the longest.
        if own_kinds and not call.takes_list:
            suffix += f"_{own_kinds[0]}"
        return self._writer.members.new(name + suffix)

    def _other_variants(self, call: Call) -> list[Call]:
        return [other for other in self.functions if other.name == call.name and other is not call]

    def _narrow_results(self) -> None:
        """Give the type I32 to the results of calls such as `Range(a, b)`, as users of C# expect.

        Interval arithmetic cannot show that such a result fits, so trials suggest it and the port checks it.
        """
        candidates = {
            function: result
            for call, function in self.functions.items()
            if set(call.kinds) == {"int"} and (result := function.result)
            if result.length is None and self._writer.type_of(result) == "I53"
        }
        calls = {call: each for call, each in self.functions.items() if each in candidates or call.name == "seed"}
        cases = checking.cases(self.engine, calls, NARROWING_ROUNDS)
        all_trials = [checking.Trial(*each) for case in cases for each in case.calls]
        for function, result in candidates.items():
            trials = [trial for trial in all_trials if self._match(trial.name, trial.args) is function]
            if trials and all(map(_is_within_arguments, trials)):
                self._writer.narrow_results.add(result)

    def _match(self, name: str, args: tuple[object, ...]) -> Function | None:
        """Return the variant of a call that takes these arguments, if the port has one."""
        for call, function in self.functions.items():
            if call.name == name and (function.is_variadic or call.accepts(args)):
                return function
        return None

    def text(self, left_out: dict[str, str], cases: Iterable[checking.Case] | None) -> str:
        """Return the whole file, with a self-test if there are cases."""
        writer, language = self._writer, self.language
        # The test comes first, because the file has only those helpers and fields that some text has used.
        test = "" if cases is None else self_test_of(cases, writer, self._match, self._class_name)
        optional_starts = [writer.form("optional start", field) for field in writer.fields if field.is_optional]
        seed = self.functions[self._seeding].parameters[0]
        text = language.forms["file"].format(
            comment="\n".join(self._introduction(left_out)),
            guard=f"REROLL_{prefix_of(self.engine).upper()}H",
            class_name=self._class_name,
            seed_type=language.types.get(writer.type_of(seed)),
            starts="\n".join(indented(optional_starts)) or _DROPPED_LINE,
            **self._parts(test),
        )
        # Close the gaps that empty parts have left.
        text = text.replace(f"{_DROPPED_LINE}\n", "")
        text = re.sub(r"\n{3,}", "\n\n", text).replace("\n\n}", "\n}")
        text = text.rstrip() + "\n" + test + language.forms.get("ending", "").format(class_name=self._class_name)
        # Fill in `$$` and `$name`, which `languages.table` explains.
        prefix = language.helper_prefix if language.is_a_class else prefix_of(self.engine)
        return re.sub(r"\$(?=\w)", prefix, text.replace("$$", self._class_name))

    @property
    def _seeding(self) -> Call:
        return next(call for call in self.functions if call.name == "seed")

    def _parts(self, test: str) -> dict[str, str]:
        """Return the long parts of the template "file", by name. The self-test may need helpers too."""
        writer, language = self._writer, self.language
        order = list(writer.functions)  # Each callee is before its callers.
        if not language.defines_before_use:
            order = list(dict.fromkeys([*self.functions.values(), *order]))
        functions = ["\n".join(writer.functions[function]) for function in order]
        if "by count" in language.forms:
            functions += map(self._dispatcher, self._longest_variants)
        fields = [writer.form("array field line" if field.length else "field line", field) for field in writer.fields]
        helpers = self._helpers("\n".join([*functions, *writer.tables, *fields, test]))
        parts = {
            "fields": "\n".join(fields),
            "functions": "\n\n".join(functions),
            "helpers": "\n\n".join(helpers),
            "tables": "\n\n".join(writer.tables),
        }
        for name in language.indented_parts:
            parts[name] = "\n".join(indented([parts[name]]))
        return parts

    def _dispatcher(self, name: str) -> str:
        """Write the function under a call's plain name, which picks a variant by the number of arguments."""
        names = Names(self._writer.reserved)
        values = [names.new(parameter) for parameter in self._longest_variants[name].parameter_names]
        optional = ", ".join(f"{value} = null" for value in values)
        return self.language.forms["by count"].format(name=name, values=", ".join(values), optional=optional)

    def _helpers(self, text: str) -> list[str]:
        """Return the source of each helper that the text mentions, itself or by way of another helper."""
        found: set[str] = set()
        while more := set(re.findall(r"\$(\w+)", text)) & (self.language.helpers.keys() - found):
            found |= more
            text = "".join(self.language.helpers[name] for name in more)
        return [source for name, source in self.language.helpers.items() if name in found]

    def _introduction(self, left_out: dict[str, str]) -> list[str]:
        """Return the lines of the comment at the top of the file."""
        engine, language = self.engine, self.language
        usage = language.forms["usage"].format(class_name=self._class_name, file_name=prefix_of(engine) + "random")
        example, *advice = usage.split("\n")
        lines = comment(f"{engine.title or engine.name}. Written by `reroll port`.", language)
        lines += comment(f"Evidence: {engine.evidence}.", language)
        lines += [f"{language.forms['comment']} {line}".rstrip() for line in ("", f"    {example}", "", *advice)]
        takes_longs = self._seeding.kinds == ("int",) and self._seeding.wholes == (RANGES["I64"],)
        seed_bits = 63 if takes_longs else MAX_WHOLE_REAL.bit_length() - 1
        notes = [f"Whole-number arguments must fit 32 bits with a sign, and seeds {seed_bits} bits and a sign."]
        for call, function in self.functions.items():
            for name, (lowest, highest) in call.limits.items():
                notes.append(f"But {call.label} takes {name} only from {lowest} to {highest}.")
            ported_name = self._writer.names[function]
            if ported_name != language.spelling(call.name) and not self._other_variants(call):
                notes.append(f"{call.label} is named {ported_name} here.")
        if self._writer.uses_library:
            notes.append("It calls exp, log, pow, sin or cos, whose last bit may differ from one system to another.")
        names_by_reason: dict[str, list[str]] = {}
        for name, reason in left_out.items():
            names_by_reason.setdefault(reason.rstrip("."), []).append(name)
        notes += [f"Left out: {', '.join(names)}: {reason}." for reason, names in names_by_reason.items()]
        return lines + [line for note in notes for line in comment(note, language)]
