"""`reroll explain`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from reroll.cli import options, search_options
from reroll.cli.output import say_json, say_lines, users_code
from reroll.errors import RerollError

if TYPE_CHECKING:
    from reroll.search import Explanation
    from reroll.sweep import CodeForm

# `explain` accepts and ignores the other options of `search`, so that a search's command line can be pasted.
_Unused = Annotated[str | None, typer.Option(hidden=True)]
_UnusedFlag = Annotated[bool, typer.Option(hidden=True)]


def explain(
    engine: search_options.EngineOrKit,
    wanted: search_options.Wanted = None,
    want: search_options.Want = None,
    settings: options.Settings = None,
    seeds: search_options.Seeds = None,
    step: search_options.Step = None,
    seeds_like: search_options.SeedsLike = None,
    alphabet: search_options.Alphabet = None,
    shortest: search_options.Shortest = None,
    start: search_options.Start = None,
    grid: search_options.Grid = None,
    draws: search_options.Draws = None,
    seed: search_options.Seed = None,
    state: search_options.State = None,
    per_frame: search_options.PerFrame = None,
    window: search_options.Window = None,
    fps: search_options.Fps = None,
    among: search_options.Among = None,
    top: search_options.Top = None,
    method: search_options.Method = "auto",
    call: options.Call = None,
    column: options.Column = None,
    threads: options.Threads = None,
    ir: Annotated[bool, typer.Option("--ir", help="Print the filter in Reroll's intermediate code instead.")] = False,
    llvm: Annotated[bool, typer.Option("--llvm", help="Print the code that is given to LLVM instead.")] = False,
    asm: Annotated[bool, typer.Option("--asm", help="Print the assembly for this processor instead.")] = False,
    ptx: Annotated[bool, typer.Option("--ptx", help="Print the PTX code for an NVIDIA GPU instead.")] = False,
    as_json: options.Json = False,
    limit: _Unused = None,
    output: Annotated[str | None, typer.Option("--output", "-o", hidden=True)] = None,
    checkpoint: _Unused = None,
    cluster: _Unused = None,
    device: _Unused = None,
    count: _UnusedFlag = False,
    estimate: _UnusedFlag = False,
    skip_errors: _UnusedFlag = False,
) -> None:
    """Say how a search would run its filter, and why. It searches nothing.

    It takes the flags of search, except --families.

    Example: reroll explain gm8 examples/loot.py
    """
    from reroll import search as library
    from reroll.cli.progress import Terminal
    from reroll.search.wording import noun_for

    asked: dict[CodeForm, bool] = {"ir": ir, "llvm": llvm, "asm": asm, "ptx": ptx}
    forms = [form for form, is_given in asked.items() if is_given]
    if len(forms) > 1:
        raise RerollError("Give only one of --ir, --llvm, --asm and --ptx.")
    subject = search_options.engine_or_kit(engine)
    where = search_options.WhereOptions(
        seeds=seeds,
        step=step,
        seeds_like=seeds_like,
        alphabet=alphabet,
        shortest=shortest,
        start=start,
        grid=grid,
        draws=draws,
        seed=seed,
        state=state,
        per_frame=per_frame,
        window=window,
        fps=fps,
    ).read(subject)
    with users_code(), Terminal() as watcher:
        explanation = library.explain(
            subject,
            wanted,
            where,
            want=want or (),
            settings=options.settings(settings),
            among=among,
            ranks=bool(top),
            threads=threads,
            method=method,
            call=call,
            column=column,
            show=forms[0] if forms else None,
            watcher=watcher,
        )
    if as_json:
        rows = {name: [each._asdict() for each in getattr(explanation, name)] for name in ("undecided", "busiest")}
        say_json(asdict(explanation) | rows)
    else:
        say_lines(explanation.code.splitlines() if explanation.code else _report(explanation, noun_for(where)))


def _report(explanation: "Explanation", noun: str) -> list[str]:
    """Lay out an explanation as lines of text. `noun` is what is searched, such as "seed"."""
    lines = [f"Method: {explanation.method}", *(f"  {reason}" for reason in explanation.method_reasons)]
    lines += [f"Tier: {explanation.tier}", *(f"  {reason}" for reason in explanation.reasons)]
    if explanation.rate:
        lines.append(f"Speed: about {_rate(explanation.rate).strip()} {noun}s a second on one thread")
    if explanation.representations:
        lines += ["\nHow its containers are kept:", *(f"  {each}" for each in explanation.representations)]
    if explanation.busiest:
        lines.append("\nThe busiest lines, by a count of operations in the whole filter, without stages:")
        lines += [f"  {share:9.0%}  {place or 'seeding the generator'}" for share, place in explanation.busiest]
    if explanation.stages:
        lines.append("\nStages, with the share of a sample that is left after each:")
        lines += [f"  {stage.survival:9.4%}  {stage.description}" for stage in explanation.stages]
        lines.append(f"\nTried, in {noun}s a second:")
        for trial in explanation.trials:
            lines.append(f"{'* ' if trial.chosen else '  '}{_rate(trial.rate)}  {'; then '.join(trial.stages)}")
        lines.append(
            "\nLeft to plain Python:" if explanation.undecided else "\nNothing in a sample is left to plain Python."
        )
    for share, what, place, hint in explanation.undecided:
        size = f"{share:9.2%}" if share else "     rare"
        prefix = f"{place}: " if place else ""
        cure = f". To compile it, {hint}." if hint else ""
        lines.append(f"  {size}  {prefix}{what}{cure}")
    return lines


def _rate(rate: float) -> str:
    """Write a rate in a column of 15 characters: in millions, or else to three significant digits."""
    if rate >= 1e6:
        return f"{rate / 1e6:7,.1f} million"
    rounded = float(f"{rate:.3g}")
    return f"{rounded:15,.0f}"
