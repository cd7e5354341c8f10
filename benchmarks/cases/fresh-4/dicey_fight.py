"""After Dicey Dungeons: the Warrior's loot, and the damage that it does in three turns."""

GOAL = 85

EQUIPMENT = [
    {"name": "Sword", "size": 1, "fits": lambda d: True, "damage": lambda d: d},
    {"name": "Dagger", "size": 1, "fits": lambda d: d <= 3, "damage": lambda d: d + 1},
    {"name": "Battle Axe", "size": 2, "fits": lambda d: d <= 4, "damage": lambda d: 2 * d},
    {"name": "Hammer", "size": 2, "fits": lambda d: d == 6, "damage": lambda d: 10},
    {"name": "Fireball", "size": 1, "fits": lambda d: d % 2 == 0, "damage": lambda d: d + 1},
    {"name": "Snowball", "size": 1, "fits": lambda d: d % 2 == 1, "damage": lambda d: d},
    {"name": "Broadsword", "size": 2, "fits": lambda d: True, "damage": lambda d: d + 2},
    {"name": "Toxic Ooze", "size": 1, "fits": lambda d: d >= 5, "damage": lambda d: 3, "poison": 2},
    {"name": "Venom", "size": 1, "fits": lambda d: d <= 2, "damage": lambda d: 0, "poison": 3},
]


def open_chests(rng):
    chests = EQUIPMENT[1:]
    worn = [EQUIPMENT[0]]
    for _ in range(4):
        item = chests.pop(rng.random(len(chests)) - 1)
        if sum(e["size"] for e in worn) + item["size"] <= 6:
            worn.append(item)
    return worn


def keep(rng):
    worn = open_chests(rng)
    total = poison = 0
    for turn in range(3):
        dice = sorted((rng.random(6) for _ in range(4)), reverse=True)
        for item in reversed(worn):  # newest first, and the old sword takes what is left
            die = next((d for d in dice if item["fits"](d)), None)
            if die is None:
                continue
            dice.remove(die)
            total += item["damage"](die)
            poison += item.get("poison", 0)
        total += poison
        poison = max(poison - 1, 0)
    return total >= GOAL
