"""MiniGrid's LockedRoom, which tests its missions with an unseeded generator."""

import gymnasium
import minigrid  # noqa: F401

env = gymnasium.make("MiniGrid-LockedRoom-v0")
print(env.reset(seed=1)[0]["mission"])
env.action_space.seed(1)
for _ in range(50):
    print(env.step(env.action_space.sample())[0]["image"].sum())
