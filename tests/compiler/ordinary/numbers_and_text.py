"""Arithmetic, `math`, text and bytes."""

import ctypes
import hashlib
import math
import statistics
import struct
import zlib

import numpy as np

WORDS = ["épée", "bow", "Great Axe", ""]
WEIGHTS = np.array([0.1, 0.25, 0.65])
LEVELS = np.array([[1, 2, 3], [4, 5, 6]])


def functions_of_floats(rng, seed):
    x, y = rng.random_range(-9, 9), rng.random_range(0.1, 5)
    waves = math.sin(x), math.atan2(x, y), math.exp(x), math.log(y), math.log(y, 3), y**x, math.tanh(x), math.erf(x)
    parts = math.fmod(x, y), math.modf(x), math.frexp(x), math.copysign(y, x), x // y, x % -y, divmod(x, 2)
    return waves, parts, math.hypot(x, y), math.dist((x, y), (1, 2)), math.degrees(x), math.isclose(x, y, abs_tol=2)


def functions_of_ints(rng, seed):
    a, b = rng.irandom(10**6) - 500, rng.irandom(15)
    counts = math.gcd(a, 360), math.lcm(b, 6), math.isqrt(abs(a)), math.comb(20, b), math.factorial(b)
    return counts, pow(a, seed, 1009), 3**b, a.bit_count(), divmod(a, -7), round(a, -2), math.prod([a, b, 2])


def rounding(rng, seed):
    x = rng.random_range(-50, 50)
    return round(x), round(x, 2), round(x, 13), float("%.13f" % x), round(seed / 2), int(x), math.ceil(x)


def averages(rng, seed):
    rolls = [rng.irandom(9) for _ in range(rng.irandom(4) + 1)]
    reals = [rng.random(1) for _ in range(4)]
    return statistics.mean(rolls), statistics.median(rolls), statistics.fmean(reals), math.fsum(reals), sum(reals)


def int_or_float(rng, seed):
    total = 0
    while total < 5:
        total += rng.random(2) if rng.irandom(1) else 1
    best = min([math.inf, *[seed] * rng.irandom(1)])
    return total, isinstance(total, int), best, max(total, 5), type(True + True) is int


def wide_numbers(rng, seed):
    state = seed
    for _ in range(20):
        state = (state * 0x2360ED051FC65DA44385DF649FCCF645 + rng.draw()) % 2**128
    return state >> 70, state % (2**61 - 1), -state // 12345, ctypes.c_int32(state).value


def formats_of_ints(rng, seed):
    n = rng.irandom(10**6) - 5000
    return f"{n}|{n:08d}|{n:+x}|{n:>9}|{n:#b}", "%5d|%-8x|%03d" % (n, n, n), str(n), hex(n), f"{n:,}"


def formats_of_floats(rng, seed):
    x = rng.random_range(-99, 99)
    return f"{x:.3f}|{x:9.1f}|{x}", "%.13f" % x, "{1} and {0:.2f}".format(x, seed)


def keys_built_at_run_time(rng, seed):
    counts = {}
    for _ in range(6):
        key = f"{rng.choose(*WORDS)}_resample{rng.irandom(10**4) % 3 * seed}"
        counts[key] = counts.get(key, 0) + 1
    return list(counts.items()), sum(ord(letter) for letter in key)


def text_methods(rng, seed):
    text = "".join(rng.choose("a", "B", " ", "ab", "7") for _ in range(8))
    cases = (
        text.upper(),
        text.title(),
        text.capitalize(),
        text.replace("a", "", 2),
        text.strip(),
        text.replace("ab", "-"),
        text[::-1],
        text[2:5],
    )
    tests = text.find("ab"), text.count("a"), text.startswith(("a", "7")), "B7" in text, text < "a7", text.isalnum()
    return cases, tests, text.split(), text.split("a"), text.partition("B"), text.center(11, "*"), sorted(text)


def parsing(rng, seed):
    digits = str(rng.irandom(10**6))
    return (
        int(digits[::-1]),
        int(digits, 16),
        float(f"{digits}.25"),
        sum(map(int, digits)),
        digits.zfill(8),
        chr(65 + seed % 26),
    )


def packing(rng, seed):
    data = struct.pack("<IfH", rng.draw(), rng.random(9), seed) + (seed * 999).to_bytes(3, "big")
    buffer = bytearray(data)
    buffer[0] ^= 255
    return (
        struct.unpack(">iB", data[:5]),
        int.from_bytes(buffer[:4], "little", signed=True),
        data.hex(),
        bytes(buffer[-2:]),
    )


def digests(rng, seed):
    data = f"seed {rng.draw()}".encode()
    fixed = hashlib.sha512(b"minecraft:temperature").digest()[seed % 8]
    return hashlib.md5(data).hexdigest(), hashlib.sha256(data).digest()[:4], zlib.crc32(data), fixed


def numpy_tables(rng, seed):
    at = rng.irandom(2)
    return bool(rng.random(1) < WEIGHTS[at]), float(WEIGHTS[at] * 3), int(LEVELS[seed % 2, at] + 1), len(WEIGHTS)


def letters_of_text(rng, seed):
    return list(str(rng.irandom(10**6))), tuple(f"a{seed * 99}")
