"""The front end: it runs a Python function on symbols instead of numbers, and records what it does.

Whatever does not depend on the symbols is worked out on the spot. Where a lane might raise an exception,
overflow or loop for too long, that is recorded as `undecided`, and plain Python must decide the lane.
"""

from reroll.compiler.vector.interpreter import Interpreter
from reroll.compiler.vector.trace import Traced, trace
from reroll.compiler.vector.values import Primitive, TooLarge, Unpredictable, Unsupported

__all__ = ["Interpreter", "Primitive", "TooLarge", "Traced", "Unpredictable", "Unsupported", "trace"]
