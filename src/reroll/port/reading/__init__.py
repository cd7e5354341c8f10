"""From an engine's Python to a `program`. `Reader` is assembled from one layer a file, each on top of the last:
`scope`, `sequences`, `builtins`, `expressions`, `statements`, `caller_list` and `loops`.
"""

from reroll.port.reading.translation import Translation

__all__ = ["Translation"]
