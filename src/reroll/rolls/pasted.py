"""Results as consoles, logs and people write them, made plain. Each line stays on its line."""

import re

_WRAPPER = re.compile(
    r"(?m)^[ \t]*(?:(?:np\.)?array\((?=\[)|(?:Array|\(|\))[ \t\r]*$)|(?<=\])(?:, dtype=\w+)?\)[ \t\r]*$"
)
_INDEXED = re.compile(r"(?m)^[ \t]*\[\d+\] => ")  # PHP's print_r
_ANNOUNCED = re.compile(r"(?mi)^.{0,80}\broll(?:ed|s):? (?:an? )?(-?\d+)[.!]?[ \t\r]*$")
_HEXADECIMAL = re.compile(r"(?i)\b(?:[0-9a-f]{8}){1,2}\b")


def plain_results(text: str, characters: str) -> str:
    """`characters` are those that results are written with, if each result is only one."""
    if "array(" in text or _INDEXED.search(text):
        text = _INDEXED.sub("", _WRAPPER.sub("", text))
    lines = [line for line in text[:100_000].splitlines() if line.strip()]
    if 2 * sum(bool(_ANNOUNCED.match(line)) for line in lines) > len(lines):
        return _ANNOUNCED.sub(r"\1", text)
    words = re.findall(r"\w+", text[:100_000])
    if all(map(_HEXADECIMAL.fullmatch, words)) and 2 * sum(not word.isdigit() for word in words) > len(words):
        return _HEXADECIMAL.sub(r"0x\g<0>", text)
    return _spaced_out(text, characters) if characters else text


def _spaced_out(text: str, characters: str) -> str:
    """Results of one character each may be typed with no spaces. A stray 66 among single dice is a typo, though."""
    one = f"[{re.escape(characters)}?]"
    lines = re.compile(rf"^[ \t]*+(?:{one}++[ \t\r]*+)++$", re.MULTILINE | re.IGNORECASE)
    runs = [len(run) for line in lines.findall(text[:100_000]) for run in line.split()]
    if 2 * sum(length for length in runs if length >= 4) <= sum(runs):
        return text
    return lines.sub(lambda line: " ".join("".join(line[0].split())), text)
