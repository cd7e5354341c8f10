"""Rotations of a word's bits to the left."""


def rotate64(word: int, count: int) -> int:
    return ((word << count) % 2**64) | (word >> (64 - count))


def rotate32(word: int, count: int) -> int:
    return ((word << count) % 2**32) | (word >> (32 - count))
