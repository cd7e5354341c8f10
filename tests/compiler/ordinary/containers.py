"""Lists, dicts, sets, queues and heaps."""

import bisect
import heapq
from collections import Counter, OrderedDict, defaultdict, deque
from functools import cmp_to_key
from operator import itemgetter

PRICES = {"sword": 100, "bow": 40, "potion": 5, "gold": 1}
NAMES = list(PRICES)
RARE = {3, 17, 19, 40, 41, 77}
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
TABLES = {1: [("a", 3), ("b", 1)], 2: [("c", 2)], 3: [("a", 1), ("d", 5), ("e", 2)]}


def rolls(rng, count, most=9):
    return [rng.irandom(most) for _ in range(count)]


def list_methods(rng, seed):
    hand = rolls(rng, 6)
    hand.insert(rng.irandom(9) - 3, 4)
    hand.remove(4)
    taken = hand.pop(rng.irandom(5))
    hand.reverse()
    hand += [taken]
    del hand[0]
    hand[1:3] = [7]
    hand.extend(hand[:2])
    first, *rest, last = hand[::-1]
    return hand, rest, hand.count(7), hand.index(first), last, hand * rng.irandom(2), hand[::2] + hand[-2:]


def slices(rng, seed):
    items, a, b = list(range(8)), rng.irandom(20) - 10, rng.irandom(20) - 10
    step = rng.choose(-3, -1, 1, 2)
    other = items[:]
    other[a:b] = [9, 9]
    del items[b:a]
    return items[a:b], items[a:b:step], other, items[:a], tuple(other)[b:]


def aliased_rows(rng, seed):
    grid, shared = [[0] * 3 for _ in range(3)], [[0] * 2] * 3
    row = grid[rng.irandom(2)]
    row[rng.irandom(2)] = 5
    grid[1][rng.irandom(2)] += 1
    shared[rng.irandom(2)][1] = 4
    return grid, shared, row is grid[0], [list(column) for column in zip(*grid)]


def list_that_grows_while_it_is_read(rng, seed):
    items, total = rolls(rng, 3), 0
    for item in items:
        total += item
        if item > 6:
            items.append(item - 2)
        elif item == 0:
            items.pop()
    return total, items


def sorting(rng, seed):
    pairs = [(rng.irandom(3), rng.choose(*NAMES)) for _ in range(rng.irandom(30))]
    by_key = sorted(pairs, key=itemgetter(0), reverse=bool(seed % 2))
    pairs.sort()
    return by_key, pairs[:5]


def sorting_by_comparison(rng, seed):
    items = rolls(rng, 9, 30)
    items.sort(key=cmp_to_key(lambda a, b: a % 7 - b % 7))
    return items, min(items, key=lambda n: abs(n - 9)), max(items, key=lambda n: n % 5)


def heaps(rng, seed):
    heap = [(rng.irandom(9), at) for at in range(5)]
    heapq.heapify(heap)
    taken = []
    for at in range(8):
        heapq.heappush(heap, (rng.irandom(9), at))
        taken.append(heapq.heappop(heap) if at % 3 else heapq.heappushpop(heap, (4, 4)))
    return heap, taken, heapq.nlargest(2, heap), heapq.nsmallest(2, taken, key=lambda pair: pair[1])


def bisection(rng, seed):
    items = []
    for roll in rolls(rng, 7):
        bisect.insort(items, roll)
    return items, bisect.bisect_left(items, 4), bisect.bisect([10, 30, 60], rng.random(100))


def dict_methods(rng, seed):
    table = {}
    for _ in range(14):
        key, action = rng.irandom(6) * 1000003, rng.irandom(4)
        if action == 0:
            table.pop(key, None)
        elif action == 1:
            table.setdefault(key, 7)
        else:
            table[key] = table.get(key, 0) + action
    twin = table | {5: 5}
    last = twin.popitem()
    return list(table.items()), list(reversed(table)), last, twin == table, sum(table.values())


def dict_of_names(rng, seed):
    counts, stock = dict.fromkeys(PRICES, 0), dict(PRICES)
    for _ in range(5):
        name = rng.choose(*NAMES)
        counts[name] += 1
        if name in stock:
            del stock[name]
    return max(counts, key=counts.get), list(stock), {name: n for name, n in counts.items() if n} == {"bow": 5}


def dict_as_a_record(rng, seed):
    units = [{"name": rng.choose(*NAMES), "health": rng.irandom(9), "speed": rng.random(1), "tags": []} for _ in "abc"]
    for unit in units:
        unit["health"] -= 3
        if unit["health"] < 0:
            unit["tags"].append("dead")
    best = max(units, key=lambda unit: unit["speed"])
    return best["name"], best["tags"], best.get("armour", 0), len(best), "name" in best


def record_that_gains_a_key(rng, seed):
    unit = {"name": "orc", "health": rng.irandom(9)}
    if unit["health"] > 4:
        unit["boss"] = True
    return unit.get("boss", False), list(unit), {**unit, "health": 1}["health"]


def ragged_tables(rng, seed):
    table = TABLES[rng.irandom_range(1, 3)]
    roll = rng.irandom(sum(weight for _, weight in table) - 1)
    for name, weight in table:
        roll -= weight
        if roll < 0:
            return name, len(table)


def counters(rng, seed):
    counts = Counter(rng.choose(*NAMES) for _ in range(6))
    counts.update(["bow"])
    counts.subtract({"gold": 1})
    rest = counts - Counter(sword=1)
    return counts.most_common(2), counts["axe"], sorted(counts.elements()), list(rest.items()), counts.total()


def default_dicts(rng, seed):
    groups, totals, recent = defaultdict(list), defaultdict(float), OrderedDict()
    for roll in rolls(rng, 8):
        groups[roll % 3].append(roll)
        totals[roll % 2, roll > 4] += 0.5
        recent[roll] = 1
        recent.move_to_end(roll)
    return list(groups.items()), list(totals.items()), recent.popitem(last=False)


def set_algebra(rng, seed):
    a, b = set(rolls(rng, 6)), {rng.irandom(9) for _ in range(5)}
    c = a | b
    c -= {3}
    c.discard(4)
    a ^= {1, 2}
    return sorted(c), sorted(a & b), len(a - b), a <= c, a.isdisjoint(b), max(b), len(b & RARE), frozenset(a) == b


def order_of_a_set(rng, seed):
    numbers = set()
    for _ in range(rng.irandom(40)):
        numbers.add(rng.irandom(300) - 20)
        numbers.discard(rng.irandom(30))
    cells = {(rng.irandom(5), rng.irandom(5)) for _ in range(9)}
    return list(numbers), cells.pop(), list(cells)


def order_after_set_algebra(rng, seed):
    a, b = set(rolls(rng, 12, 60)), set(rolls(rng, rng.irandom(25), 60))
    return list(a | b), list(a & b), list(a - b), list(a ^ b)


def deques(rng, seed):
    queue, recent = deque(rolls(rng, 4)), deque(maxlen=3)
    for roll in rolls(rng, 90):
        queue.appendleft(roll) if roll % 2 else queue.append(roll)
        recent.append(roll)
    queue.rotate(rng.irandom(9) - 4)
    queue.remove(queue[5])
    return queue.popleft(), queue.pop(), list(queue)[:9], list(recent), 3 in recent, queue[-2], len(queue)


def flood_fill(rng, seed):
    walls = {(rng.irandom(7), rng.irandom(7)) for _ in range(20)}
    distance, queue = {(0, 0): 0}, deque([(0, 0)])
    while queue:
        x, y = cell = queue.popleft()
        for dx, dy in STEPS:
            near = x + dx, y + dy
            if 0 <= near[0] < 8 and 0 <= near[1] < 8 and near not in walls and near not in distance:
                distance[near] = distance[cell] + 1
                queue.append(near)
    return max(distance, key=distance.get), len(distance)


def mixed_keys_and_values(rng, seed):
    table = {1: "a", "b": 2.5, None: (1, 2)}
    table[rng.choose(1.0, True, 2, "b")] = seed
    return list(table.values()), table.get(rng.irandom(2))


def sets_as_keys(rng, seed):
    edges = {frozenset((rng.irandom(3), rng.irandom(3))) for _ in range(6)}
    return len(edges), frozenset((1, 2)) in edges


def weighted_pick(rng, seed):
    ticket, found = rng.irandom(8), None
    for place, (name, weight) in enumerate(TABLES[1 + seed % 3]):
        if ticket < weight:
            found = name
            break
        ticket -= weight
    else:
        place = -1
    return found, ticket, place, weight


def store_under_a_test(rng, seed):
    cells, others = rolls(rng, 20), rolls(rng, 20)
    for at in range(20):
        if others[at] > 4:
            cells[at] = 1 if others[at] > 7 else 0
        if at < 18:
            cells[at + 2] = others[at]
        if others[at]:
            cells[at] = 9 // others[at]
    return cells


def views_as_sets(rng, seed):
    keys = {rng.irandom(9): 1 for _ in range(5)}.keys()
    return sorted(keys & {1, 2, 3}), len(keys | [1, 20]), sorted(keys - RARE), sorted({3, 4} - keys), keys >= {3}


RECIPE = Counter(iron=3, gold=1)


def what_a_recipe_still_needs(rng, seed):
    bag = Counter(rng.choose("iron", "gold", "lead") for _ in range(5))
    return list((RECIPE - bag).items()), list((RECIPE + bag).items())
