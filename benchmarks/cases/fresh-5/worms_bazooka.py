"""Three bazooka shots, after Worms: the same aim every turn, and the wind must carry each onto the enemy."""
from math import cos, radians, sin, sqrt

TARGET = 130  # damage

GRAVITY = 0.25
DRAG = 0.995
ANGLE = radians(50)
POWER = 11.0
BLAST = 45.0


def ground(x, slope, bump):
    t = x / 600
    return slope * t + bump * t * (1 - t)


def fire(wind, slope, bump):
    x, y = 0.0, 12.0
    vx, vy = POWER * cos(ANGLE), POWER * sin(ANGLE)
    for _frame in range(200):
        vx = (vx + wind) * DRAG
        vy = (vy - GRAVITY) * DRAG
        x += vx
        y += vy
        if y <= ground(x, slope, bump):
            break
    return x, y


def keep(rng):
    slope = rng.Random(121) - 60
    bump = rng.Random(200)
    enemy = 250.0 + rng.Random(300)
    damage = 0
    for _turn in range(3):
        wind = (rng.Random() * 2 - 1) * 0.08
        x, y = fire(wind, slope, bump)
        dx, dy = x - enemy, y - ground(enemy, slope, bump)
        miss = sqrt(dx * dx + dy * dy)
        if miss >= BLAST:
            return False
        hit = int(50 * (1 - miss / BLAST))
        damage += hit
        enemy += hit * (0.6 if dx < 0 else -0.6) + rng.RandomRange(-5, 6)  # knocked away, then a bounce
    return damage >= TARGET
