"""Catanatron, with its seed set."""

from catanatron import Color, Game, RandomPlayer

game = Game([RandomPlayer(colour) for colour in (Color.RED, Color.BLUE, Color.WHITE)], seed=42)
print(game.play(), game.state.num_turns)
