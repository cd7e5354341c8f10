"""A small galaxy, after Master of Orion: how much good land can the first colony ships reach, hop by hop?"""
import math
from collections import deque, namedtuple

TARGET = 1000
Star = namedtuple("Star", "x y colour planet size")

N_STARS = 24
FUEL_RANGE = 30
COLOURS = ["red"] * 6 + ["green"] * 5 + ["yellow"] * 3 + ["blue"] * 3 + ["white"] * 2 + ["neutron"]
PLANETS = {
    "red": [("none", 10), ("barren", 45), ("desert", 30), ("ocean", 10), ("terran", 5)],
    "green": [("none", 5), ("barren", 25), ("desert", 30), ("ocean", 25), ("terran", 15)],
    "yellow": [("barren", 10), ("desert", 20), ("ocean", 30), ("terran", 40)],
    "blue": [("none", 15), ("barren", 65), ("desert", 20)],
    "white": [("none", 10), ("barren", 55), ("desert", 25), ("ocean", 10)],
    "neutron": [("none", 30), ("barren", 70)],
}
BASE_SIZE = {"barren": 20, "desert": 40, "ocean": 65, "terran": 85}
HOSTILE = ("none", "barren")


def weighted(rng, table):
    roll = rng.Next(100)
    for name, weight in table:
        roll -= weight
        if roll < 0:
            return name


def make_galaxy(rng):
    stars = []
    while len(stars) < N_STARS:
        x, y = rng.Next(160), rng.Next(120)
        if any(math.hypot(x - s.x, y - s.y) < 12 for s in stars):
            continue
        colour = COLOURS[rng.Next(len(COLOURS))]
        planet = weighted(rng, PLANETS[colour])
        size = BASE_SIZE[planet] + 5 * rng.Next(-2, 4) if planet != "none" else 0
        stars.append(Star(x, y, colour, planet, size))
    return stars


def keep(rng):
    stars = make_galaxy(rng)
    home = stars[0]
    if home.colour != "yellow":
        return False
    colonies = {home}
    queue = deque([home])
    while queue:
        base = queue.popleft()
        for star in stars:
            if star in colonies or star.planet in HOSTILE:
                continue
            if (star.x - base.x) ** 2 + (star.y - base.y) ** 2 <= FUEL_RANGE ** 2:
                colonies.add(star)
                queue.append(star)
    return sum(star.size for star in colonies) >= TARGET
