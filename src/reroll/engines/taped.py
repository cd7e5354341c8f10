"""An engine with scripted draws, so that its calls can be studied or run apart from its step."""

from collections.abc import Callable
from typing import Any

from reroll.compiler_hints import cached_constant
from reroll.engines.base import Engine


@cached_constant
def taped(cls: type[Engine]) -> Any:
    """Return a subclass whose draws come from a function: `taped(cls)(read)` gives `read(0)`, `read(1)` and so on.

    Its attribute `cursor` is the number of the next draw. It has no state fields until a call seeds it, and from then
    on it is the real engine. The result is typed `Any`, since no annotation can add those to an unknown class.
    """

    class Taped(cls):  # type: ignore[valid-type,misc]
        def __init__(self, read: Callable[[int], int]) -> None:
            self._read, self.cursor, self._is_reseeded = read, 0, False

        def seed(self, n: object, *more: object) -> None:
            self._is_reseeded = True
            super().__init__()  # only now are the state fields made, so that any earlier use of them has raised
            super().seed(n, *more)

        def draw(self) -> Any:
            if self._is_reseeded:
                return super().draw()
            self.cursor += 1
            return self._read(self.cursor - 1)

        def skip(self, draws: int) -> None:
            if self._is_reseeded:
                super().skip(draws)
            else:
                self.cursor += draws

    return Taped
