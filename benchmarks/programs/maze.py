"""A maze from mazelib, with its seed set."""

from mazelib import Maze
from mazelib.generate.Prims import Prims

maze = Maze(7)
maze.generator = Prims(15, 15)
maze.generate()
print(maze)
