"""Rolls that are typed on one line, as a target is: bare results and whole lines, between semicolons."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from reroll.engines import Engine
from reroll.errors import RerollError, shorten
from reroll.rolls.binding import Rolls
from reroll.rolls.loading import bare_document, load
from reroll.typography import plain

MAX_WORDS = 20  # one result, such as a name or a list, is looked for in at most this many words

# An arrow, a call or a skip, none of which a bare result has.
_WHOLE_LINE = re.compile(r"[-=]>|\w\(|^skip\b", re.IGNORECASE)


def load_one_line(text: str, label: str, engine: type[Engine], calls: Sequence[str]) -> tuple[Rolls, list[str]]:
    """Return the rolls, and the lines that a rolls file would have for them.

    Bare results are those of `calls` in order, among which may be skips. If all the calls are the same, there may be
    any number of results.
    """
    lines: list[str] = []
    left = list(calls)
    for part in filter(None, map(str.strip, text.split(";"))):
        if _WHOLE_LINE.search(plain(part)):
            lines.append(part)
            del left[:1]
        elif not calls:
            raise RerollError(f'{label}: write the call too, as in "irandom(99) -> {shorten(part)}".')
        elif len(set(calls)) == 1:
            lines += _of_one_call(part, label, engine, calls[0])
        else:
            lines += _of_several_calls(part, label, engine, left, calls[-1])
    with _naming_rolls(label, len(lines)):
        return load("\n".join(lines), label, [engine])[0][0], lines


def _of_one_call(text: str, label: str, engine: type[Engine], call: str) -> list[str]:
    with _naming_rolls(label, 1):
        document = bare_document(engine, text, label, call)
    return [f"{line.written} -> {line.result}" if line.result else line.written for line in document.lines]


def _of_several_calls(text: str, label: str, engine: type[Engine], left: list[str], last: str) -> Iterator[str]:
    """Yield a line for each call that is taken off `left`, until the text's words are used up.

    A result may have several words, so each call takes the most that read as one result. For two calls, `1 or 2 5`
    gives "1 or 2" to the first and "5" to the second. `last` is a call to show as an example in a message.
    """
    words = re.findall(r"[^\s,]+[\s,]*", text)
    while words:
        if not left:
            raise RerollError(f'That is more than the target has. Write whole lines, as in "{last} -> 0; ...".')
        if (call := left.pop(0)).startswith("skip "):
            yield call
            continue
        size, line = 1, f"{call} -> {words[0].rstrip(', ')}"  # if nothing reads, binding this says why
        for count in range(1, min(len(words), MAX_WORDS) + 1):
            with suppress(RerollError):
                if len(found := _of_one_call("".join(words[:count]), label, engine, call)) == 1:
                    size, line = count, found[0]
        del words[:size]
        yield line


@contextmanager
def _naming_rolls(label: str, count: int) -> Iterator[None]:
    """Reword an error's place. The user sees no lines, so the message counts the items instead."""
    try:
        yield
    except RerollError as error:
        if not error.place:
            raise RerollError(str(error)) from None
        place = f"{label}, item {error.line}" if count > 1 else label
        raise RerollError(f"{place}: {error.problem}") from None
