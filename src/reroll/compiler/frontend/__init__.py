"""The front end, which turns ordinary Python into blocks for one seed at a time, by abstract interpretation.

Each function is analysed for the types of its arguments, and again whenever a type that it relied on grows. The last
analysis of each is its code. Whatever is not modelled exactly leaves the seeds that reach it *undecided*, which means
that plain Python runs them.

Begin with `core.symbols` and `core.values`, for what a value is, and then read the rules in `core.machine`.
`analysis.analyse` is the entry.
"""
