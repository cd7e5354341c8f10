"""Reading a wish, such as `shop(Blueprint, cards=2)`. A wish is data, and is never run as code."""

import re
from collections.abc import Mapping

from reroll.errors import RerollError, shorten
from reroll.typography import plain
from reroll.wishes.kit import Impossible, Kit, Settings, Wish
from reroll.wishes.names import pick
from reroll.wishes.parameters import by_name, parameters_of, read_values, signature, spelled

MAX_CHARACTERS = 1000  # far longer than any real wish, and short enough that the patterns below stay quick

_CALL = re.compile(r"(\w[\w -]*?)\s*(?:\((.*)\))?", re.DOTALL)  # a condition's name, and its arguments if it has any
# A # begins a comment at the start of a line, after a closing bracket, or after a bare name, which group 2 keeps.
# Anywhere else it may be part of a value.
_COMMENT = re.compile(r"(^\s*|(?<=\))\s*|^(\s*\w+)\s*)#.*")
# A quote closes a value only before a comma or the end, so that 'Director's Cut' needs no escape.
_ARGUMENT = re.compile(
    r"""\s*(?:(?P<name>\w+)\s*=)?\s*
    (?:(?P<quote>["'])(?P<quoted>.*?)(?P=quote)|(?P<bare>[^\s,"'()=][^,"()=]*?))
    \s*(?:,\s*|$)""",
    re.VERBOSE,
)


def read_wish(text: str, kit: Kit, settings: Settings, place: str = "", checks: bool = True) -> Wish:
    """Read one wish. `place` names its file and line, for messages. Without `checks`, an impossible wish
    is read too.
    """
    text = plain(text).strip()
    try:
        wish = _bound(text, kit, settings)
        if checks and wish.condition.check:
            wish.condition.check(settings, **wish.values)
    except Impossible as reason:
        raise Impossible(f"{place}No seed can grant {shorten(text)}: {reason}.") from None
    except RerollError as error:
        raise RerollError(f"{place}{shorten(text)}: {error}" if text else "A wish is empty.") from None
    return wish


def lines_of(text: str) -> list[tuple[int, str]]:
    """Return the wishes in a file's text with their line numbers, leaving out comments and empty lines."""
    lines = (_COMMENT.sub(r"\2", line).strip() for line in text.splitlines())
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def _bound(text: str, kit: Kit, settings: Settings) -> Wish:
    """Find the wish's condition, and bind its arguments to that condition's parameters."""
    if len(text) > MAX_CHARACTERS:
        raise RerollError(f"A wish has at most {MAX_CHARACTERS:,} characters.")
    if not (call := _CALL.fullmatch(text)):
        raise RerollError("Write a wish as a condition with its values in brackets: name(value, parameter=value).")
    condition = kit.by_name[pick(call[1], kit.by_name, "condition")]
    parameters = parameters_of(condition.holds)
    form = f"The form is {signature(condition.name, parameters)}."
    arguments = _arguments((call[2] or "").strip(), form)
    unnamed = [value for name, value in arguments if name is None]
    if len(unnamed) > len(parameters):
        raise RerollError(f"It has too many values. {form}")
    if any(name is None for name, _ in arguments[len(unnamed) :]):
        raise RerollError(f"Values with no name come first, and a number has no commas. {form}")
    named = [(name or parameters[position].name, value) for position, (name, value) in enumerate(arguments)]
    values = read_values(parameters, by_name(named, parameters, "parameter"), settings)
    return Wish(condition, values, written(condition.name, values))


def written(condition: str, values: Mapping[str, object]) -> str:
    """A wish in its standard spelling."""
    return f"{condition}({', '.join(map(_written_argument, values.items()))})"


def _arguments(text: str, form: str) -> list[tuple[str | None, str]]:
    """Split the text between the brackets into (name or None, value) pairs. `form` ends any error's message."""
    arguments, position = [], 0
    while position < len(text):
        if not (found := _ARGUMENT.match(text, position)):
            raise RerollError(f'It cannot be read from "{shorten(text[position:], 30)}" on. {form}')
        arguments.append((found["name"], found["quoted"] if found["quote"] else found["bare"]))
        position = found.end()
    return arguments


def _written_argument(item: tuple[str, object]) -> str:
    name, value = item
    text = spelled(value)
    return f"{name}={text}" if re.fullmatch(r"[-\w.]+", text) else f"{name}='{text}'"
