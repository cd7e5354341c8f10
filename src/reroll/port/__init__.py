"""Translates an engine's Python into the source code of another language.

These are the steps, in order:

    calls         chooses the kinds and ranges of arguments for which each call is tried
    rewriting     simplifies a function's syntax to a small subset of Python
    reading       turns that subset into a `program`, and finds the range of every number
    lowering      gives each expression a type of the target language, and writes it
    writing       writes statements and functions, from the templates in `languages`
    source_file   names the public functions, and assembles the file with its `self_test`
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from reroll.engines import Engine, EngineLike, engine_class
from reroll.engines.state import fields
from reroll.errors import RerollError, shorten
from reroll.kinds import checks_kinds
from reroll.port import checking, gml8
from reroll.port.backward import undraw_of
from reroll.port.calls import Call, variants
from reroll.port.checking import Case
from reroll.port.languages import LANGUAGES
from reroll.port.languages.table import Language
from reroll.port.program import TranslatorFault, Untranslatable
from reroll.port.source_file import SourceFile
from reroll.procgen import DISTRIBUTIONS

__all__ = ["Case", "Port", "port"]

_OTHER_NAMES = {"c#": "csharp", "cs": "csharp", "javascript": "js", "esm": "mjs", "gd": "gdscript", "luajit": "lua"}


@dataclass
class Port:
    source: str
    left_out: dict[str, str]  # The reason for each call that the port lacks.


@checks_kinds
def port(engine: EngineLike, language: str, self_test: bool = False, more_cases: Iterable[Case] = ()) -> Port:
    """Return the engine's source in another language.

    The self-test compares the port with Reroll's values, and with any further cases.
    """
    cls, name = engine_class(engine), _OTHER_NAMES.get(language.lower(), language.lower())
    if name == "gml8":
        return Port(gml8.scripts(cls, self_test), {})
    if name not in LANGUAGES:
        raise RerollError(f'There is no language "{shorten(language)}". Choose from {", ".join(LANGUAGES)} and gml8.')
    if any(words.bits > 64 or words.is_real for _, words in fields(cls)):
        raise RerollError(f"{cls.name} cannot be ported: a port's state is whole numbers of at most 64 bits.")
    sources = {each: getattr(cls, each, None) for each in ("seed", "draw", "undraw", *cls.calls(), *cls.refused)}
    if cls.ports_distributions and name == "c":
        sources |= {each.__name__: each for each in DISTRIBUTIONS.values()}
    calls, left_out = _translatable(cls, LANGUAGES[name], sources)
    file = SourceFile(cls, LANGUAGES[name], calls, is_final=True)
    cases = [*checking.cases(cls, file.functions), *more_cases] if self_test else None
    return Port(file.text(left_out, cases), left_out)


def _translatable(
    engine: type[Engine], language: Language, sources: Mapping[str, object]
) -> tuple[list[Call], dict[str, str]]:
    """Return the calls that can be ported, and the reason for each that cannot."""
    calls, left_out = _chosen(engine, language, sources, one_by_one=False)
    try:
        _try_writing(engine, language, calls)
    except Untranslatable:  # One call may widen the types of a shared helper beyond what another can take.
        return _chosen(engine, language, sources, one_by_one=True)
    return calls, left_out


def _chosen(
    engine: type[Engine], language: Language, sources: Mapping[str, object], one_by_one: bool
) -> tuple[list[Call], dict[str, str]]:
    """Try each call alone, or else together with those accepted before it, which takes much longer."""
    calls: list[Call] = []
    left_out: dict[str, str] = {}
    failures: dict[str, Untranslatable] = {}  # The first failure of each variant of the call that is being tried.

    def can_be_ported(call: Call) -> bool:
        try:
            _try_writing(engine, language, [*calls, call] if one_by_one else [call])
        except Untranslatable as error:
            failures.setdefault(call.label, error)
            return False
        return True

    for name, source in sources.items():
        failures.clear()
        try:
            for attempts in variants(engine, name, undraw_of(engine) if name == "undraw" else source):
                if call := next(filter(can_be_ported, attempts), None):
                    calls.append(call.widest(can_be_ported))
        except Untranslatable as error:
            failures[name] = error
        accepted = {call.label for call in calls}
        for label, failure in failures.items():
            if label in accepted:
                continue
            if name not in ("seed", "draw"):
                left_out[label] = str(failure)
            elif isinstance(failure, TranslatorFault):
                raise RerollError(f"The `{name}` of {engine.name} was not ported: {failure}.")
            else:
                raise RerollError(f"{engine.name} cannot be ported because of its `{name}`: {failure}.")
    return calls, left_out


def _try_writing(engine: type[Engine], language: Language, calls: list[Call]) -> None:
    """Raise Untranslatable unless these calls can be written. A fault in one call must not cost the user the rest."""
    try:
        SourceFile(engine, language, calls)
    except (Untranslatable, RerollError):
        raise
    except Exception as error:
        raise TranslatorFault(error) from error
