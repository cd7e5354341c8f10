"""Why code is not compiled."""


class Unsupported(Exception):
    """Code that the compiler cannot translate, and how to rewrite it."""

    def __init__(self, what: str, hint: str) -> None:
        super().__init__(what)
        self.what, self.hint = what, hint
        self.place = ""  # the user's file and line, filled in on the way out


class TooLarge(Unsupported):
    def __init__(self, what: str = "a filter this large") -> None:
        super().__init__(what, "work out at the top of the file what does not depend on the seed")


class Unpredictable(Unsupported):
    """Code that draws from a generator which the seed does not decide."""

    def __init__(self, what: str = "Python's own random numbers", hint: str = "Draw from `rng`") -> None:
        super().__init__(what, hint)


def salted_hash() -> Unpredictable:
    """Return the refusal of a hash that Python salts, and that therefore no seed decides."""
    what = "Python's hash of a string or an object, which changes from run to run"
    return Unpredictable(what, "Write the game's own hash")


class DeadEnd(Exception):
    """No seed gets past the code that is being compiled: each has jumped elsewhere, or is undecided."""
