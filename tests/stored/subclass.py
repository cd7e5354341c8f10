import reroll


class Dungeon(reroll.engine_class("java")):
    def die(self):
        return self.nextInt(6) + 1
