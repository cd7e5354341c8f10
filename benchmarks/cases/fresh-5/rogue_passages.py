"""A level's rooms and passages, after Rogue (rooms.c and passages.c, ported line by line).

Wanted: every room is lit, and the stairs are a long walk from the hero, past plenty of gold.
"""

TARGET = 350
MAXROOMS = 9
ISDARK = 0o1
ISGONE = 0o2
LEVEL = 4


class Room:
    def __init__(self):
        self.flags = 0
        self.width = self.height = 0
        self.goldval = 0
        self.conn = []


def keep(rng):
    def rnd(n):
        return 0 if n == 0 else rng.rand() % n

    def rnd_room():
        while True:
            rm = rnd(MAXROOMS)
            if not rooms[rm].flags & ISGONE:
                return rm

    rooms = [Room() for _ in range(MAXROOMS)]
    for _ in range(rnd(4)):
        rooms[rnd_room()].flags |= ISGONE
    for rp in rooms:
        if rp.flags & ISGONE:
            continue
        if rnd(10) < LEVEL - 1:
            rp.flags |= ISDARK
        rp.width = rnd(22) + 4
        rp.height = rnd(4) + 4
        if rnd(2) == 0:
            rp.goldval = rnd(50 + 10 * LEVEL) + 2
    if any(rp.flags & ISDARK for rp in rooms):
        return False

    # do_passages
    ingraph = [False] * MAXROOMS
    r1 = rnd(MAXROOMS)
    ingraph[r1] = True
    roomcount = 1
    while roomcount < MAXROOMS:
        j = 0
        r2 = None
        for i in range(MAXROOMS):
            if abs(i // 3 - r1 // 3) + abs(i % 3 - r1 % 3) == 1 and not ingraph[i]:
                j += 1
                if rnd(j) == 0:
                    r2 = i
        if r2 is None:
            r1 = rnd(MAXROOMS)
            while not ingraph[r1]:
                r1 = rnd(MAXROOMS)
        else:
            ingraph[r2] = True
            rooms[r1].conn.append(r2)
            rooms[r2].conn.append(r1)
            roomcount += 1

    stairs = rnd_room()
    hero = rnd_room()

    def walk(here, came_from):
        if here == stairs:
            return [here]
        for there in rooms[here].conn:
            if there != came_from:
                rest = walk(there, here)
                if rest:
                    return [here] + rest
        return []

    path = walk(hero, -1)
    return len(path) >= 6 and sum(rooms[i].goldval for i in path) >= TARGET
