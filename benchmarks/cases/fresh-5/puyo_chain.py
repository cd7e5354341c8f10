"""Blind stacking, after Puyo Puyo: drop pairs upright from left to right, and hope for a long chain."""

TARGET = 7
WIDTH, HEIGHT = 6, 12
COLOURS = "RGBY"
PAIRS = 24


class Field:
    def __init__(self):
        self.columns = [[] for _ in range(WIDTH)]

    def at(self, x, y):
        if 0 <= x < WIDTH and 0 <= y < len(self.columns[x]):
            return self.columns[x][y]
        return None

    def group(self, x, y):
        colour = self.at(x, y)
        found = {(x, y)}
        todo = [(x, y)]
        while todo:
            cx, cy = todo.pop()
            for near in ((cx + 1, cy), (cx - 1, cy), (cx, cy + 1), (cx, cy - 1)):
                if near not in found and self.at(*near) == colour:
                    found.add(near)
                    todo.append(near)
        return found

    def pop_once(self):
        seen, doomed = set(), set()
        for x, column in enumerate(self.columns):
            for y in range(len(column)):
                if (x, y) not in seen:
                    cells = self.group(x, y)
                    seen |= cells
                    if len(cells) >= 4:
                        doomed |= cells
        for x in range(WIDTH):
            self.columns[x] = [c for y, c in enumerate(self.columns[x]) if (x, y) not in doomed]
        return bool(doomed)

    def drop(self, x, pair):
        self.columns[x].extend(pair)
        chain = 0
        while self.pop_once():
            chain += 1
        return chain


def keep(rng):
    field = Field()
    for turn in range(PAIRS):
        palette = 3 if turn < 2 else 4  # the first two pairs use three colours
        pair = [COLOURS[rng.random(palette) - 1] for _ in range(2)]
        if field.drop(turn % WIDTH, pair) >= TARGET:
            return True
    return False
