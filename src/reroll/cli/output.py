"""Printing. Users' text stays text: no control character reaches the terminal."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

from reroll.cli.streams import OutputFailed
from reroll.errors import RerollError, harmless
from reroll.phrases import counted as counted
from reroll.phrases import odds as odds
from reroll.phrases import shown as shown

INTERRUPTED = 130  # the exit status after Ctrl-C


def exit_status(succeeded: bool, was_interrupted: bool) -> int:
    """Return 0 for done, found or passed, and 1 for a clean "no" or "not known", unless Ctrl-C came first."""
    if was_interrupted:
        return INTERRUPTED
    return 0 if succeeded else 1


def say(text: str = "") -> None:
    print(harmless(text))


def say_lines(lines: list[str], stream: TextIO | None = None, is_precious: bool = True) -> None:
    """Print lines. If they took long to find (`is_precious`) and the disk is full, they go to standard error."""
    stream = stream or sys.stdout
    # Tabs separate a line's fields, so they are the one control character that is kept.
    text = "".join("\t".join(map(harmless, line.split("\t"))) + "\n" for line in lines)
    try:
        stream.write(text)
        stream.flush()
    except OutputFailed as error:
        if error.is_closed or not is_precious:
            raise
        sys.stderr.write(text)
        raise RerollError(f"{error} The rest of it is above.") from None


def say_table(rows: Sequence[Sequence[str]], alignments: Sequence[str]) -> None:
    """Print rows in indented columns. `alignments` has "<" or ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths, strict=True))
        say(f"  {'  '.join(cells)}".rstrip())


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def say_json(answer: Mapping[str, object], is_precious: bool = False) -> None:
    say_lines([json.dumps(_finite(answer), default=str)], is_precious=is_precious)


def _finite(value: object) -> object:
    """The value with its infinities and NaNs replaced, since JSON has none."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is int else _finite(item) for item in value]  # hits skip the call, for speed
    return None if isinstance(value, float) and not math.isfinite(value) else value


def give_script(script: str, path: str | None, as_json: bool) -> None:
    """Write a drop-in tracer to its file, or else print it."""
    from reroll import outputs

    if path is not None:
        outputs.check_writable(path)
        outputs.write_bytes(path, script.encode())
    if as_json:
        say_json({"script": script})
    elif path is None:
        say(script.rstrip())


@contextmanager
def users_code() -> Iterator[None]:
    """Keep what a user's file prints out of the answer on standard output."""
    with redirect_stdout(sys.stderr):
        yield
