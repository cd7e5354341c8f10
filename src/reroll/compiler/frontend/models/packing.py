"""The formats of `struct`, for the models of it."""

import re
import struct
import sys

from reroll.compiler_hints import constant


@constant
def struct_layout(template: str | bytes) -> tuple[int, bool, tuple[tuple[str, int, int], ...]]:
    """Return a format's size, whether it is big-endian, and each field's code, offset and size."""
    text = template.decode() if isinstance(template, bytes) else template
    order = text[:1] if text[:1] in tuple("@=<>!") else ""
    found, so_far = [], order
    for count, code in re.findall(r"(\d*)([^\d\s])", text[len(order) :]):
        if code not in "xbBhHiIlLqQfd":
            raise NotImplementedError
        for _ in range(int(count or 1)):
            so_far += code  # `calcsize` of the format so far includes any padding before this field
            size = struct.calcsize(order + code)
            if code != "x":
                found.append((code, struct.calcsize(so_far) - size, size))
    is_big = order in (">", "!") or (order != "<" and sys.byteorder == "big")
    return struct.calcsize(text), is_big, tuple(found)
