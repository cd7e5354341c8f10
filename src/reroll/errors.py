"""Errors that a user can cure. Each message names the cause and the cure."""

import threading


class RerollError(Exception):
    """Bad input: the command line prints the message and exits with status 2."""

    line = 0  # the line of the user's file that is at fault, where there is one
    place = ""  # what `locate` has put in front of the message

    def locate(self, label: str, line: int) -> None:
        """Put the file's name and the line's number in front of the message."""
        self.line, self.place = line, f"{label}, line {line}: "
        self.args = (f"{self.place}{self}",)

    @property
    def problem(self) -> str:
        """The message without its place."""
        return str(self).removeprefix(self.place)


class NotEstablished(RerollError):
    """Nobody has shown what the real engine does here, and Reroll does not guess."""


class UnknownSeed(RerollError):
    """A call asked for the seed of a generator that only knows its state."""

    in_this_thread = threading.local()  # `latest` shows that one was raised, even if a filter caught it

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        UnknownSeed.in_this_thread.latest = self


def shorten(text: str, limit: int = 60) -> str:
    """Cut a user's text to a length that suits a message."""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def harmless(text: str) -> str:
    """A user's text with its control characters escaped, so that a terminal only shows it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)
