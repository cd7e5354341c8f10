"""One of RLCard's games, with every seed set."""

import sys

import numpy
import rlcard
from rlcard.agents.random_agent import RandomAgent

numpy.random.seed(1)
env = rlcard.make(sys.argv[1], config={"seed": 1})
env.set_agents([RandomAgent(env.num_actions) for _ in range(env.num_players)])
for _ in range(3):
    print(env.run(is_training=False)[1], env.action_recorder)
