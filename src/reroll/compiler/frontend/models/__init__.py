"""Models of Python's built-ins and containers, written in the subset of Python that the front end compiles.

Where a filter calls `sorted` or `dict.get`, the front end compiles the model in its place. CPython never runs a model.
A module's `MODELS` maps each built-in to its model, and `STANDS_FOR` maps a model class to the class that `type` and
`isinstance` report for it.

- Models call `primitives` for what Python cannot say, such as reading an item without a check.
- A test of a type or of a constant is decided at compile time, and the other branch is never compiled.
- A call of a model is inlined, unless the model is marked `outlined`.
- `raise NotImplementedError` leaves the seed undecided, so that CPython runs the filter for it. No `except` in a filter
  catches that. Models do this for rare cases, and for most cases in which Python would raise a TypeError.
- Any other exception is the one that Python would raise. It needs no message.
- `refuse` also leaves the seed undecided, but tells the user what to rewrite. Use it where a test of types or constants
  has led, since every seed that comes there will fail. Use NotImplementedError where that depends on the seed.
- A model may go through a generator that it is given only once.
- Each expression in a model counts towards the size that limits unrolling. So even a split into named steps can change
  which loops of a filter are unrolled, and `tests/compiler/test_expected.py` shows if it has.
"""
