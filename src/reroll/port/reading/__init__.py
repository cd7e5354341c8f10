"""Reads an engine's Python, as `rewriting` has simplified it, into a `program`.

The reader is an abstract interpreter. It walks a function once for each pass, emits statements as it goes, and
tracks the range of every number. `Translation` repeats the passes until no range grows.

`Reader` is built in layers, each a class that extends the one before:

    scope         what is known at a point, and the order of evaluation
    sequences     lists and tuples
    builtins      `min`, `int`, `math.floor` and the like
    expressions   a method for each kind of expression, named after its class in `ast`
    statements    a method for each kind of statement, named likewise
    caller_list   the list that a shuffle or a pick takes
    loops         `for` and `while`

To support more of Python, first try a rule in `rewriting`, which needs no knowledge of ranges.
"""

from reroll.port.reading.translation import Translation

__all__ = ["Translation"]
