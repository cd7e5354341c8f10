class Item:
    pass


def keep(rng):
    item = Item()
    if rng.irandom(9) == 0:
        item.cursed = True
    return getattr(item, "cursed", False)
