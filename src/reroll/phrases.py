"""Numbers and results in words, for the command line and the workbench alike."""

import json


def shown(value: object) -> str:
    """A result as a rolls file would have it."""
    return str(value) if isinstance(value, int | float) else json.dumps(value, ensure_ascii=False, default=str)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def odds(chance: float) -> str:
    """A chance in words, to two digits: 0.0123 is "1 time in 81". Chances below 1e-15 are not told apart."""
    if chance > 0.5:
        return "more often than not"
    return "less than 1 time in 10^15" if chance < 1e-15 else f"1 time in {float(f'{1 / chance:.2g}'):,.0f}"
