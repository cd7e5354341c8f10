"""Errors that a user can cure. Each message names the cause and the cure."""

import threading


class RerollError(Exception):
    """Bad input: the command line prints the message and exits with status 2."""

    line = 0  # the line of the user's file that is at fault, where there is one
    place = ""  # the prefix that `locate` has put in front of the message, such as "rolls.txt, line 3: "

    def locate(self, label: str, line: int) -> None:
        """Put the file's name and the line's number in front of the message.

        Call it at most once for an error. A second call would add a second prefix, and `problem` would keep the first.
        """
        self.line, self.place = line, f"{label}, line {line}: "
        self.args = (f"{self.place}{self}",)

    @property
    def problem(self) -> str:
        """The message without its place."""
        return str(self).removeprefix(self.place)


class NotEstablished(RerollError):
    """Nobody has shown what the real engine does here, and Reroll does not guess."""


class _LatestInThread(threading.local):
    latest: "UnknownSeed | None" = None


class UnknownSeed(RerollError):
    """A call asked for the seed of a generator that only knows its state."""

    # `latest` shows that this error was raised even if a filter caught it. A `Sweep` clears it before it runs a filter
    # in plain Python, and reads it afterwards.
    in_this_thread = _LatestInThread()

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        UnknownSeed.in_this_thread.latest = self


def shorten(text: str, limit: int = 60) -> str:
    """Cut a user's text to a length that suits a message."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def harmless(text: str) -> str:
    """Escape the control characters in a user's text, so that a terminal shows them and does not obey them.

    Newlines are kept, since a message may have several lines.
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)
