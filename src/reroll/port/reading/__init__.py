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

Every layer keeps three rules:

- An Expression has not run yet. It runs wherever it is emitted, and as often. So one that draws (`acts`) must be
  emitted exactly once, and in Python's order. `kept` runs it now, and `in_order` does so for operands that need it.
- A range must hold every value that can occur, since types are chosen and checks are dropped by it. Use `narrowed`
  only for what a test, a `require` or the arithmetic guarantees.
- Code may be read many times, and only the last reading's statements are kept. Whatever else a reading changes, on
  the Function or the Translation, must be safe to repeat.

To support more of Python, first try a rule in `rewriting`, which needs no knowledge of ranges.
"""

from reroll.port.reading.translation import Translation

__all__ = ["Translation"]
