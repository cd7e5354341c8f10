"""After Golden Sun: three battles in a row that each end in the rare drop. Written as the decompiler gave it."""

GOAL = 3


def s16(x):
    x &= 0xFFFF
    return x - 0x10000 if x & 0x8000 else x


def Random16(rng):
    return (rng.rand() << 1) & 0xFFFF


def sub_CalcDamage(rng, atk, defense, power):
    iVar1 = (atk - defense) >> 1
    if iVar1 < 0:
        iVar1 = 0
    iVar1 = iVar1 * (power + 0x190) // 0x190
    if (Random16(rng) * 0x20) >> 0x10 == 0:  # critical
        iVar1 = iVar1 + (iVar1 >> 2) + 6
    return iVar1 + (Random16(rng) >> 0xE)


def sub_Battle(rng, level):
    hp = s16(0x96 + ((Random16(rng) * 0x28) >> 0x10))
    uVar2 = 0
    flags = 0
    while True:
        agility = 0x50 + ((Random16(rng) * 0x50) >> 0x14)
        if agility < 0x51:
            flags |= 2  # the monster went first
        if uVar2 & 1 == 0:
            hp = s16(hp - sub_CalcDamage(rng, 0x8C + level * 3, 0x2A, 0))
            flags &= ~1
        else:
            hp = s16(hp - sub_CalcDamage(rng, 0x8C + level * 3, 0x2A, 0x3C))
            flags |= 1  # by a djinni
        uVar2 = (uVar2 + 1) & 0xFF
        if hp <= 0:
            break
    if flags & 2 and Random16(rng) % 100 < 30:
        return 0  # it ran away
    shift = 5 - 2 * (flags & 1)
    return 1 if Random16(rng) < (0x8000 >> shift) else 0


def keep(rng, seed):
    level = 1 + (seed & 3)  # the save slot
    steps = 0
    drops = 0
    for _ in range(3):
        meter = 0
        while meter < 0x20000:
            meter += 0x4000 + ((Random16(rng) - Random16(rng)) >> 2)
            steps += 1
        drops += sub_Battle(rng, level)
    return drops >= GOAL and steps <= 0x18
