"""Early tests for graphs that spend their time on floats. Each passes every hit, and the real graph then decides.

`shaving` works out which draws can satisfy a comparison at all, so that a test on ints stands in for the arithmetic.
`estimates` keeps the arithmetic, but replaces the C library's functions by the short polynomials of `series`.
"""
