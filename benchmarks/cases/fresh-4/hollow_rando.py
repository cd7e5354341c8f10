"""After Hollow Knight's item randomizer: a beatable seed with a very long chain of progression."""

GOAL = 11

# place: the ways in, each a set of items
LOGIC = {
    "Fury Ledge": [set()],
    "Ancestral Mound": [set()],
    "False Knight": [set()],
    "Sly": [set()],
    "Grubfather": [set()],
    "Greenpath": [{"spirit"}, {"cloak"}],
    "Mantis Village": [{"cloak"}, {"claw"}],
    "Sheo": [{"cloak", "claw"}, {"heart", "wings"}],
    "City Storerooms": [{"claw", "crest"}, {"wings", "crest"}],
    "Soul Sanctum": [{"claw", "spirit"}],
    "Crystal Peak": [{"lantern"}, {"dive"}],
    "Crystal Crown": [{"lantern", "claw"}, {"dive", "wings"}],
    "Resting Grounds": [{"heart"}, {"tram"}],
    "Waterways": [{"dive", "claw"}],
    "Isma's Grove": [{"heart", "dive"}, {"tear"}],
    "Broken Vessel": [{"heart", "claw"}, {"tram", "wings"}],
    "Deepnest": [{"lantern", "cloak"}],
    "Hive": [{"tram"}],
    "Queen's Gardens": [{"tear", "claw"}, {"tear", "wings"}],
    "Archives": [{"tear", "cloak"}],
}
PROGRESSION = ["spirit", "cloak", "claw", "crest", "lantern", "dive", "heart", "wings", "tram", "tear", "nail"]
TO_WIN = {"nail", "claw", "tear", "lantern"}


class Playthrough:
    def __init__(self, placement):
        self.unvisited = dict(placement)
        self.inventory = set()
        self.spheres = []

    def can_reach(self, place):
        return any(way <= self.inventory for way in LOGIC[place])

    def advance(self):
        reachable = [place for place in self.unvisited if self.can_reach(place)]
        items = {self.unvisited.pop(place) for place in reachable} - {"geo"}
        if items:
            self.spheres.append(items)
            self.inventory |= items
        return bool(items)


def keep(rng):
    pool = PROGRESSION + ["geo"] * (len(LOGIC) - len(PROGRESSION))
    rng.Shuffle(pool)
    run = Playthrough(zip(LOGIC, pool))
    while not TO_WIN.issubset(run.inventory):
        if not run.advance():
            return False
    return len(run.spheres) >= GOAL
