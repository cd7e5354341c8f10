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

A *value*, which the layers type as `object`, is what a piece of the source stands for. It is one of these:

    Expression     a number, with its range and its *kind*: "int", "float" or "bool"
    Variable       a stored list
    Items          a new list or tuple that is not stored yet, such as the pair `Items((a, b))`
    Method         a bound method
    Placeholder    the generator, or the list that the port's caller passes
    anything else  a Python object that is known while porting, such as a function or a constant table

A Python number may stand for a constant Expression. `Scope.number` converts it, and refuses all that is no number.

To support more of Python, first try a rule in `rewriting`, which needs no knowledge of ranges.
"""

from reroll.port.reading.translation import Translation

__all__ = ["Translation"]
