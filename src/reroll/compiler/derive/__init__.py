"""Deriving first stages from a filter's blocks. A stage passes every hit, and rules out other seeds for less work.

Take a filter that loses hit points in each of thirty rounds, and ends with `return hp >= 0 and gold > 100`.

- An *exit* stops it as soon as the answer cannot be yes: here, once `hp` is negative.
- A *slice* keeps only what one condition depends on: here, the draws and `hp`, without the code for `gold`.

`stages` is the way in. It makes one unit of the filter (`inlining`), finds what each step reads and writes
(`pointers`), moves the loops that judge a list to where its items are added (`fusion`), works out what each hit needs
at each point (`needs`), adds tests of that (`exits`), and cuts slices (`slicing`), of which `writing` makes blocks. For
conditions on the first cards of a shuffle or the first cells of a map, it does the same with such loops unrolled
(`unrolling`).
"""
