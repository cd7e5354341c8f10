"""The first deal, after Ticket to Ride: three tickets that share their track, and the cards to start on it."""
import heapq
from collections import defaultdict

TARGET = 28  # trains saved

ROUTES = """Seattle Helena 6; Seattle Portland 1; Portland SaltLake 6; Portland Frisco 5; Frisco SaltLake 5;
Frisco LA 3; LA ElPaso 6; SaltLake Denver 3; SaltLake Helena 3; Helena Duluth 6; Helena Denver 4; Denver Omaha 4;
Denver ElPaso 4; ElPaso Dallas 4; Dallas Orleans 3; Dallas StLouis 4; Omaha Duluth 2; Omaha Chicago 4;
Omaha StLouis 3; Duluth Chicago 3; Chicago StLouis 2; Chicago NewYork 5; StLouis Atlanta 3; Orleans Atlanta 4;
Orleans Miami 6; Atlanta Miami 5; Atlanta NewYork 6"""
TICKETS = [
    ("Seattle", "NewYork"), ("LA", "NewYork"), ("LA", "Miami"), ("Frisco", "Atlanta"), ("Portland", "StLouis"),
    ("LA", "Chicago"), ("Duluth", "ElPaso"), ("Seattle", "LA"), ("Helena", "LA"), ("Denver", "NewYork"),
    ("Dallas", "NewYork"), ("Chicago", "Orleans"), ("Duluth", "Dallas"), ("Helena", "Miami"), ("NewYork", "Atlanta"),
    ("Denver", "ElPaso"),
]
COLOURS = ["red", "orange", "yellow", "green", "blue", "pink", "white", "black"]

MAP = defaultdict(dict)
for route in ROUTES.split(";"):
    a, b, length = route.split()
    MAP[a][b] = MAP[b][a] = int(length)


def cheapest(start, goal, built):
    """Dijkstra, where track that we have already built is free. Returns the cost and the cities on the way."""
    best = {start: 0}
    previous = {}
    heap = [(0, start)]
    while heap:
        cost, city = heapq.heappop(heap)
        if city == goal:
            break
        if cost > best[city]:
            continue
        for other, length in MAP[city].items():
            total = cost + (0 if (city, other) in built else length)
            if total < best.get(other, 999):
                best[other] = total
                previous[other] = city
                heapq.heappush(heap, (total, other))
    path = [goal]
    while path[-1] != start:
        path.append(previous[path[-1]])
    return best[goal], path


def keep(rng):
    cards = COLOURS * 12 + ["locomotive"] * 14
    hand = [cards.pop(rng.randi_range(0, len(cards) - 1)) for _ in range(4)]
    if "locomotive" not in hand or len(set(hand)) > 2:
        return False

    tickets = TICKETS[:]
    built = set()
    saved = 0
    for _ in range(3):
        start, goal = tickets.pop(rng.randi_range(0, len(tickets) - 1))
        alone, _path = cheapest(start, goal, set())
        cost, path = cheapest(start, goal, built)
        saved += alone - cost
        for here, there in zip(path, path[1:]):
            built.update([(here, there), (there, here)])
    return saved >= TARGET
