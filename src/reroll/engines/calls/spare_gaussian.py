"""For engines that make Gaussians in pairs, and keep the second for the next call."""

import struct

from reroll.engines.base import Engine


class SpareGaussian(Engine):
    """The engine's `seed` must clear the spare one."""

    extras = ("saved_gaussian",)
    saved_gaussian: float | None = None

    def _save_extras(self) -> str:
        return "" if self.saved_gaussian is None else "g" + struct.pack(">d", self.saved_gaussian).hex()

    def _restore_extras(self, text: str) -> None:
        if not text.startswith("g"):
            raise ValueError
        (self.saved_gaussian,) = struct.unpack(">d", bytes.fromhex(text[1:]))
