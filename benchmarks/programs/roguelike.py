"""The game of the tcod tutorial, in the current folder. With an argument, its monsters act in a sorted order."""

import random
import sys
import warnings

warnings.simplefilter("ignore")
sys.path.insert(0, "")

import exceptions  # noqa: E402
import setup_game  # noqa: E402

random.seed(1)
engine = setup_game.new_game()
engine.player.fighter.max_hp = engine.player.fighter.hp = 10**6
for _ in range(4):
    engine.game_world.generate_floor()
for _ in range(200):
    engine.game_map.visible[:] = True  # so that every monster hunts the player
    if sys.argv[1:]:
        for monster in sorted(set(engine.game_map.actors) - {engine.player}, key=lambda each: (each.x, each.y)):
            try:  # noqa: SIM105
                monster.ai.perform()
            except exceptions.Impossible:
                pass
    else:
        engine.handle_enemy_turns()
    print(sorted((actor.x, actor.y, actor.name) for actor in engine.game_map.actors))
print([message.full_text for message in engine.message_log.messages], engine.player.fighter.hp)
