"""Deriving first stages from a filter's blocks. A stage passes every hit, and rules out other seeds for less work.

Take a filter that loses hit points in each of thirty rounds, and ends with `return hp >= 0 and gold > 100`.

- An *exit* stops it as soon as the answer cannot be yes: here, once `hp` is negative.
- A *slice* keeps only what one condition depends on: here, the draws and `hp`, without the code for `gold`.

`stages` is the way in, and does the following.

1. It makes one unit of the filter (`inlining`), and finds what each step reads and writes (`pointers`).
2. It drops the tests that no seed can fail (`changes`, `headroom`).
3. It moves each loop that judges a list to where the items are added (`fusion`, with `walks`, `fusible` and `ages`).
4. It works out what each hit needs at each point (`needs`, with `facts` and `terms`).
5. It adds tests of those needs (`exits`, with `items` and `masks`).
6. It cuts slices (`slicing`, with `dependences`), of which `writing` makes blocks.

For a verdict on the first cards of a shuffle or the first cells of a map, it repeats the last three steps with such
loops unrolled (`unrolling`, with `evaluating`, `forwarding` and `contents`).

These words are used throughout. `ir.blocks` defines units, blocks, steps and cycles.

- A *hit* is a seed for which plain Python's run of the filter says yes. No stage may rule one out. A stage that passes
  too many seeds is only slower, so each rule here gives up where it is in doubt.
- A *question* is one of the user's conditions, such as `hp >= 0`. Slices are chosen and named by their questions.
- A *way out* is a step at which a seed may leave the blocks for plain Python, which may then do anything. What comes
  after a way out is no reason to rule a seed out before it.
- An *arm* is a block that a branch leads to. It is *doomed* if no hit goes through it.
- A *limit* is a bound that the front end puts on a growing int, with a guard. A hit may pass it in plain Python, so an
  end of a range that *rests on* a limit proves nothing: use `facts.trusted_range`.
- In a pass that copies, *old* nodes and blocks are those that are read, and *new* ones are those that are written.

tests/compiler/test_derived.py compares the stages with plain Python. Give it a case for each new rule.
"""
