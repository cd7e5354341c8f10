"""The command that imports a version of the game from the reports of its data generator."""

from argparse import ArgumentParser
from pathlib import Path

from reroll.errors import RerollError
from reroll.games.minecraft.importing import import_version


def main() -> None:
    parser = ArgumentParser(
        "python -m reroll.games.minecraft",
        description="Makes a file for --set version=FILE from what the game's data generator wrote.",
        epilog="Example: python -m reroll.games.minecraft generated 1.21.5 1.21.5.json",
    )
    parser.add_argument("generated", help="the folder that the game's data generator wrote")
    parser.add_argument("number", help="the game's version, such as 1.21.5")
    parser.add_argument("file", type=Path, help="the .json file to write, which must not exist yet")
    arguments = parser.parse_args()
    try:
        text = import_version(arguments.generated, arguments.number)
        with arguments.file.open("x", encoding="utf-8") as file:
            file.write(text)
    except (RerollError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
