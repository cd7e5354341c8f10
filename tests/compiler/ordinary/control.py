"""Functions, generators, exceptions and `match`."""

import functools
import itertools
import random
from contextlib import suppress
from dataclasses import dataclass


class Stuck(Exception):
    pass


class Overflow(ValueError):
    def __init__(self, amount):
        super().__init__(f"too much: {amount}")
        self.amount = amount


@dataclass
class Move:
    kind: str
    size: int


def dice(rng, sides=6):
    while True:
        yield rng.irandom(sides - 1) + 1


def split(rng, size, depth=0):
    if size < 4 or depth == 5:
        return [size]
    cut = rng.irandom_range(1, size - 1)
    return split(rng, cut, depth + 1) + split(rng, size - cut, depth + 1)


def place(rng, limit):
    if (roll := rng.irandom(9)) > limit:
        raise Stuck("no room")
    return roll


def weigh(*items, scale=1, **bonuses):
    return scale * sum(items) + sum(bonuses.values())


@functools.cache
def ways(total):
    return 1 if total < 2 else ways(total - 1) + ways(total - 2)


def twice(function):
    @functools.wraps(function)
    def both(*args, **keywords):
        return function(*args, **keywords) + function(*args, **keywords)

    return both


@twice
def roll(rng, most):
    return rng.irandom(most)


EFFECTS = {"heal": lambda n: n + 5, "hurt": lambda n: n - 3, "double": lambda n: n * 2}


def recursion(rng, seed):
    def is_even(n):
        return n == 0 or is_odd(n - 1)

    def is_odd(n):
        return n != 0 and is_even(n - 1)

    return split(rng, 30), is_even(seed), ways(rng.irandom(12))


def closures(rng, seed):
    total = 0

    def add(amount=seed):
        nonlocal total
        total += amount
        return total

    late = [lambda: at for at in range(3)]
    bound = [lambda at=at: at for at in range(3)]
    add(rng.irandom(9))
    return add(), late[rng.irandom(2)](), bound[rng.irandom(2)](), EFFECTS[rng.choose(*EFFECTS)](total)


def arguments(rng, seed):
    scaled = functools.partial(weigh, 1, scale=2)
    return weigh(1, seed, scale=rng.irandom(3), luck=2), weigh(*(seed, 2)), roll(rng, most=5), scaled(seed)


def kept_generators(rng, seed):
    first, second = dice(rng), (n * n for n in dice(rng, 4) if n != 2)
    head = [next(first), next(second), next(first)]
    pairs = list(zip(range(3), first, second))
    short = iter(head)
    return head, pairs, next(short), list(short), next(short, None)


def lazy_generators(rng, seed):
    found = any(rng.irandom(2) == 0 for _ in range(5))
    first = next((at for at in range(9) if rng.irandom(3) == 0), -1)
    return found, first, list(itertools.takewhile(lambda n: n < 6, dice(rng))), rng.irandom(99)


def iterator_tools(rng, seed):
    items = list(itertools.islice(dice(rng, 3), 6))
    runs = [(key, len(list(group))) for key, group in itertools.groupby(items)]
    turns = list(zip(items, itertools.cycle("ab"), itertools.count(5)))
    return runs, turns, list(itertools.accumulate(items)), list(itertools.pairwise(itertools.chain(items, [0])))


def combinatorics(rng, seed):
    items = [rng.irandom(9) for _ in range(4)]
    best = max(itertools.permutations(items, 3), key=lambda order: order[0] - order[1] * order[2])
    pairs = sum(a + b == 9 for a, b in itertools.combinations(items, 2))
    grid = [a * b for a, b in itertools.product(items[:2], repeat=2)]
    return best, pairs, grid, list(itertools.zip_longest(items, items[: seed % 4]))


def functional(rng, seed):
    items = [rng.irandom(9) for _ in range(5)]
    total = functools.reduce(lambda a, b: 3 * a + b, filter(None, items), 1)
    return total, list(map(max, items, reversed(items))), list(enumerate(items, 1))[-1]


def own_exceptions(rng, seed):
    for attempt in range(5):
        try:
            spots = [place(rng, 7) for _ in range(3)]
        except Stuck:
            continue
        else:
            return attempt, spots
    return None


def built_in_exceptions(rng, seed):
    outcomes = []
    for _ in range(4):
        try:
            outcomes.append([6, 0, 3][rng.irandom(3)] // {0: 1, 1: 0, 2: 2}[rng.irandom(3)])
        except (IndexError, ZeroDivisionError):
            outcomes.append(-1)
        except LookupError:
            outcomes.append(-2)
    return outcomes


def cleaning_up(rng, seed):
    log = []

    def attempt():
        for at in range(4):
            try:
                if rng.irandom(4) == 0:
                    continue
                if rng.irandom(6) == 0:
                    break
                if rng.irandom(6) == 0:
                    return len(log)
                log.append(place(rng, 8))
            finally:
                log.append(-at)
        return -1

    with suppress(Stuck):
        log.append(attempt())
    return log


def raising_again(rng, seed):
    try:
        try:
            return place(rng, 4)
        except Stuck:
            if rng.irandom(1):
                raise
            return -1
    except Exception:
        return -2


def matching(rng, seed):
    options = [Move(rng.choose("walk", "jump"), rng.irandom(3)), (1, rng.irandom(2), 3), rng.irandom(3), None, [seed]]
    match options[rng.irandom(4)]:
        case Move("walk", size) if size > 1:
            return size
        case Move(kind=kind):
            return len(kind)
        case (1, 0 | 1 as middle, *rest):
            return middle + len(rest)
        case [only]:
            return only
        case int(number):
            return -number
        case _:
            return 99


def matching_dicts(rng, seed):
    match {"kind": rng.choose("shop", "fight"), "size": rng.irandom(3)}:
        case {"kind": "shop", "size": size}:
            return size
        case {"boss": _}:
            return -2
        case {"size": 0}:
            return -1
    return 9


def loops_with_else(rng, seed):
    count = 0
    while count < 5:
        count += 1
        for _ in range(2):
            if rng.irandom(3) == 0:
                break
        else:
            continue
        break
    else:
        count = -1
    return count


def pythons_own_generator(rng, seed):
    source, deck = random.Random(rng.irandom(10**6)), list(range(9))
    source.shuffle(deck)
    picks = source.sample(deck, 2), source.choice(deck), source.choices("abc", weights=[1, 2, 3], k=2)
    return deck, picks, source.randint(1, 6), source.uniform(1, 2), source.gauss(0, 1)


def spreading_a_list(rng, seed):
    items = [rng.irandom(9) for _ in range(1 + seed % 5)]
    return rng.choose(*items, *items, *items), max(0, *items), weigh(*items, scale=2), Move(*["a", *items][:2]).size


def running_totals(weights, extra):
    return list(itertools.accumulate(weights)), [weight + 1 for weight in extra]


def generators_as_arguments(rng, seed):
    return running_totals((rng.irandom(9) for _ in range(3)), (rng.irandom(9) for _ in range(seed % 3)))
