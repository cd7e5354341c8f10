"""Botbowl between two seeded bots. With an argument, the game's own seed is left out."""

import sys

import botbowl
from botbowl.ai.bots.random_bot import RandomBot

config = botbowl.load_config("gym-1")
config.competition_mode = config.pathfinding_enabled = False
rules = botbowl.load_rule_set(config.ruleset)
teams = [botbowl.load_team_by_filename("human", rules, board_size=1) for _ in range(2)]
game = botbowl.Game(1, *teams, RandomBot("a", 1), RandomBot("b", 2), config, seed=None if sys.argv[1:] else 3)
game.init()
print([report.outcome_type.name for report in game.state.reports])
