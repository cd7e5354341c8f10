"""The state of an engine that makes Gaussians in pairs, and keeps the second for the next call."""

import struct

from reroll.engines.base import Engine


class SpareGaussian(Engine):
    """An engine that inherits this must set `saved_gaussian` to None in its `seed`."""

    extras = ("saved_gaussian",)
    saved_gaussian: float | None = None

    def _save_extras(self) -> str:
        return spare_as_text(self.saved_gaussian)

    def _restore_extras(self, text: str) -> None:
        self.saved_gaussian = spare_from_text(text)


def spare_as_text(spare: float | None) -> str:
    """Return the end of a saved state: "g" and the double's bits in hexadecimal, or nothing if there is no spare."""
    return "" if spare is None else "g" + struct.pack(">d", spare).hex()


def spare_from_text(text: str) -> float:
    if not text.startswith("g"):
        raise ValueError
    return float(struct.unpack(">d", bytes.fromhex(text[1:]))[0])
