"""`reroll dither`."""

from typing import Annotated

import typer

from reroll.cli import options
from reroll.cli.output import say_json, users_code
from reroll.errors import RerollError


def dither(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A picture, or a WAV file.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The .png or .wav file to write.")],
    bits: Annotated[int, typer.Option(metavar="N", help="The bits to keep of each colour channel or sound sample.")],
    seed: options.Seed = None,
    engine: options.Source = options.DEFAULT_SOURCE,
    as_json: options.Json = False,
) -> None:
    """Take a picture or a sound down to fewer bits, with triangular noise in place of bands.

    Example: reroll dither examples/sunset.png --bits 3 -o dithered.png
    """
    from reroll import outputs
    from reroll.procgen import dither as library
    from reroll.procgen.pictures import read_picture, save_picture

    outputs.check_writable(output, file)
    is_sound = file.lower().endswith(".wav")
    if is_sound and not output.lower().endswith(".wav"):
        raise RerollError(f"Cannot write a sound as {output}. End the name in .wav.")
    with users_code():
        rng = options.generator(engine, seed)
        if is_sound:
            outputs.write_bytes(output, library.dither_sound(file, bits, rng))
        else:
            save_picture(library.dither_picture(read_picture(file), bits, rng), output, exactly=True)
    if as_json:
        say_json({"files": [output]})
