"""After Kerbal Space Program: among the first asteroids tracked, a heavy one that is very cheap to capture."""

import math

MU = 3.5316e12  # Kerbin, m^3/s^2
RADIUS = 600_000.0
SOI = 84_159_286.0
GOAL = 16.0  # m/s


def lerp(a, b, t):
    return a + (b - a) * t


def speed(r, semi_major):
    return math.sqrt(MU * (2 / r - 1 / semi_major))


def capture_cost(periapsis, excess, inclination):
    """Brake at periapsis into the widest orbit, and then level the plane at apoapsis."""
    arrival = math.sqrt(excess * excess + 2 * MU / periapsis)
    semi_major = (periapsis + SOI) / 2
    brake = arrival - speed(periapsis, semi_major)
    turn = 2 * speed(SOI, semi_major) * math.sin(math.radians(abs(inclination)) / 2)
    return brake + turn


def keep(rng):
    best = math.inf
    for _ in range(3 + rng.Random(4)):
        size = rng.Random()
        tonnes = 2.0 * math.exp(7.5 * size)
        periapsis = lerp(0.5 * RADIUS, 0.5 * SOI, rng.Random())
        excess = lerp(60.0, 900.0, rng.Random())
        inclination = 90 * (rng.Random() - rng.Random())
        if tonnes < 800 or periapsis < RADIUS + 70_000:
            continue
        best = min(best, capture_cost(periapsis, excess, inclination))
    return best < GOAL
