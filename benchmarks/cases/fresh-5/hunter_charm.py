"""Talisman appraisal, after Monster Hunter Generations. A port of decompiled code, with its names left in."""

TARGET = 45

DAT_skill_min = (1, 1, 2, 1, 3, 1, 1, 2, 1, 1, 4, 1)
DAT_skill_max = (5, 7, 6, 10, 8, 4, 6, 9, 5, 7, 10, 3)
DAT_slot_odds = (74, 100, 100, 58, 92, 100, 42, 82, 99, 30, 70, 95, 20, 58, 88)


def FUN_0041c2a0(rng, uVar1):
    iVar2 = DAT_skill_min[uVar1]
    return iVar2 + (rng.getU32() & 0xFFFF) % (DAT_skill_max[uVar1] - iVar2 + 1)


def FUN_0041c37c(rng):
    uVar1 = (rng.getU32() & 0xFFFF) % 12
    iVar3 = FUN_0041c2a0(rng, uVar1)
    uVar4 = 0xFF
    iVar5 = 0
    local_1c = iVar3 * 10 // DAT_skill_max[uVar1]
    if rng.getU32(100) >= 35:
        uVar4 = (rng.getU32() & 0xFFFF) % 12
        iVar5 = FUN_0041c2a0(rng, uVar4)
        if rng.getU32() & 1:
            iVar5 = -iVar5
        if uVar4 == uVar1:
            uVar4 = 0xFF
            iVar5 = 0
        elif iVar5 > 0:
            local_1c += iVar5 * 10 // DAT_skill_max[uVar4]
    iVar6 = min(local_1c >> 2, 4) * 3
    uVar7 = rng.getU32(100)
    bVar8 = 0
    while bVar8 < 3 and uVar7 >= DAT_slot_odds[iVar6 + bVar8]:
        bVar8 += 1
    return uVar1 | iVar3 << 8 | uVar4 << 12 | (iVar5 & 0xFF) << 20 | bVar8 << 28


def keep(rng):
    total = 0
    for _ in range(8):  # one mining trip
        charm = FUN_0041c37c(rng)
        second = charm >> 20 & 0xFF
        if second & 0x80:
            second -= 0x100
        if charm & 0xFF == 3 and charm >> 28 >= 2:
            total += (charm >> 8 & 0xF) + second + 2 * (charm >> 28)
    return total >= TARGET
