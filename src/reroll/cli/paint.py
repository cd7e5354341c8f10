"""`reroll paint encode` and `reroll paint decode`."""

from typing import Annotated

import typer

from reroll import files, outputs
from reroll.cli import options
from reroll.cli.output import exit_status, say, say_json
from reroll.errors import RerollError

MAX_PAINTING_BYTES = 2**20  # a painting has a few thousand bytes, so a file past this is refused unread

paint = typer.Typer(
    help="A picture as seeded random walks.\n\nExample: reroll paint decode examples/sunset.walks -o sunset.png",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Style = Annotated[
    str, typer.Option(metavar="soft|mona", help="The painting's format. mona has 132 bytes and four colours.")
]


@paint.command()
def encode(
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="The picture to paint.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The painting to write.")],
    budget: Annotated[
        int | None, typer.Option("--bytes", metavar="N", help="The painting's greatest size. [default: 3072]")
    ] = None,
    style: Style = "soft",
    mask: Annotated[
        str | None, typer.Option(metavar="IMAGE", help="A picture that is white where detail matters most.")
    ] = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="Search for S seconds.")] = 20,
    as_json: options.Json = False,
) -> None:
    """Search for the walks that paint a picture. Ctrl-C keeps the best so far.

    Example: reroll paint encode examples/sunset.png -o sunset.walks --bytes 500 --seconds 2
    """
    from reroll.cli.progress import Terminal
    from reroll.procgen import paint as library
    from reroll.procgen.pictures import format_named

    outputs.check_writable(output, image, mask)
    if format_named(output):
        raise RerollError(f"A painting is no picture until it is decoded. End {output} in .walks instead.")
    with Terminal() as watcher:
        result = library.encode(image, budget, style, mask, seconds, watcher)
    outputs.write_bytes(output, result.data)
    width, height = result.size
    if as_json:
        sizes = {"bytes": len(result.data), "width": width, "height": height}
        say_json(sizes | {"psnr": result.psnr, "interrupted": result.interrupted})
    else:
        say(f"{output}: {width} by {height} in {len(result.data):,} bytes, at {result.psnr:.2f} dB.")
    raise typer.Exit(exit_status(succeeded=True, was_interrupted=result.interrupted))


@paint.command()
def decode(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A painting that `reroll paint encode` wrote.")],
    output: options.Picture,
    style: Style = "soft",
    as_json: options.Json = False,
) -> None:
    """Turn a painting back into a picture.

    Example: reroll paint decode examples/sunset.walks -o sunset.png
    """
    from reroll.procgen import paint as library
    from reroll.procgen.pictures import check_picture_output, save_picture

    check_picture_output(output, file)
    data = files.read_bytes(file, MAX_PAINTING_BYTES)
    try:
        picture = library.decode(data, style)
    except RerollError as error:
        raise RerollError(f"{files.label(file)}: {error}") from None
    save_picture(picture, output)
    if as_json:
        say_json({"bytes": len(data), "width": picture.width, "height": picture.height})
