"""The tasks about kits: the form for one, its file of wishes, and what a seed gives. Nothing here knows a particular
game.
"""

import io
import re
import threading
from base64 import b64encode
from typing import Any

from reroll import files
from reroll.errors import RerollError, shorten
from reroll.games import registry
from reroll.search import showing
from reroll.ui.form import Form
from reroll.ui.jobs import Job
from reroll.wishes import Kit, Text, Wish
from reroll.wishes.hunt import Hunt, kits_code, settings_of
from reroll.wishes.listing import listing
from reroll.wishes.parameters import by_name, spelled
from reroll.wishes.reading import lines_of, read_wish, written

COARSENESS = 16  # a first picture samples one point in this many each way, which is few enough to need no compiling
# The first line that `save_wishes` writes. Its groups are the kit and the flags.
_COMMAND = re.compile(r"^# reroll search \"?(.+?)\"? wishes\.txt(.*)", re.MULTILINE)

_one_fine_picture = threading.Lock()  # so that clicking through the seeds does not compile a picture of each


def kit_of(form: Form) -> Kit:
    name = form.text("kit") or ""
    return registry.kit(name if name in registry.kit_names() else form.own.path(name, "kit"))


def settings_in(form: Form, kit: Kit) -> dict[str, str]:
    """Read the kit's settings. One that could name a file may only have a value that the kit lists."""
    parameters = settings_of(kit)
    given = by_name(list(form.named_texts("settings").items()), parameters, "setting")
    for each in parameters:
        may_be_a_path = kit.data is not None and each.limits is None and each.kind not in (int, float, bool)
        listed = (*kit.usual_values.get(each.name, ()), spelled(each.default))
        if may_be_a_path and each.name in given and given[each.name] not in listed:
            raise RerollError(f"Choose one of the listed values of {each.name}. Only the command line takes a file.")
    return given


def wishes_in(form: Form) -> list[str]:
    """Read the form's wishes, each as the text that the command line would take."""
    return [written(each.text("condition") or "", each.named_texts("values")) for each in form.all_nested("wishes")]


def _as_row(wish: Wish) -> dict[str, object]:
    values = {name: "" if value is None else spelled(value) for name, value in wish.values.items()}
    return {"condition": wish.condition.name, "values": values}


def kit_form(form: Form, job: Job) -> dict[str, object]:
    """Return what the page needs to build a kit's form: its listing, its examples, and whether it can show a seed."""
    kit = kit_of(form)
    listed = listing(kit)
    for setting in listed["settings"]:
        if setting["name"] in kit.usual_values:
            setting["values"] = list(kit.usual_values[setting["name"]])
    with kits_code():
        examples = [_as_row(read_wish(text, kit, Hunt(kit).settings, checks=False)) for text in kit.examples]
    pattern = kit.seeds.default_pattern if isinstance(kit.seeds, Text) else None
    return {**listed, "examples": examples, "pattern": pattern, "shows": bool(kit.show), "draws": bool(kit.picture)}


def save_wishes(form: Form, job: Job) -> str:
    """Return a file of wishes for the command line. Its first line is a comment with the command, which keeps the
    settings.
    """
    kit = kit_of(form)
    settings = settings_in(form, kit)
    hunt = Hunt(kit, [("", text) for text in wishes_in(form)], settings)
    changed = [each.name for each in settings_of(kit) if hunt.settings[each.name] != each.default]
    flags = "".join(f' --set "{name}={settings[name]}"' for name in changed)
    command = f'# reroll search "{form.text("kit")}" wishes.txt{flags}'
    return "".join(f"{line}\n" for line in [command, *(wish.text for wish in hunt.wishes)])


def load_wishes(form: Form, job: Job) -> dict[str, object]:
    """Read an uploaded file of wishes into the form's rows. A file that names no game is read for the chosen game."""
    path = form.file("file")
    text = files.read_text(path)
    files.check_legible(text, str(path))
    if command := _COMMAND.search(text):
        settings = dict(re.findall(r'--set "([^"=]+)=([^"]*)"', command[2]))
        form = Form({"kit": command[1], "settings": settings}, form.own)
    kit = kit_of(form)
    settings = settings_in(form, kit)
    values = Hunt(kit, (), settings).settings
    with kits_code():
        wishes = [
            read_wish(line, kit, values, f"{path}, line {number}: ", checks=False) for number, line in lines_of(text)
        ]
    if not wishes:
        raise RerollError(f"{path} has no wish.")
    return {"kit": form.text("kit"), "settings": settings, "wishes": list(map(_as_row, wishes))}


def show(form: Form, job: Job) -> None:
    """Send what the seed gives, with a coarse picture, at once. Then send the fine picture."""
    kit, seed = kit_of(form), form.text("seed") or ""
    view = form.named_texts("view")
    if unknown := view.keys() - {each["name"] for each in listing(kit)["show_settings"]}:
        raise RerollError(f'There is no setting "{shorten(min(unknown))}".')
    settings = view | settings_in(form, kit)
    shown = showing.show(kit, seed, settings, picture=bool(kit.picture), coarseness=COARSENESS)
    job.tell(contents=shown.contents, picture=_png_of(shown.picture))
    if kit.picture:
        with _one_fine_picture:
            job.stop_if_cancelled()
            job.tell(picture=_png_of(showing.show(kit, seed, settings, picture=True).picture), is_fine=True)


def _png_of(pixels: Any) -> str | None:
    """Encode rows of RGB bytes as a PNG in base 64."""
    from PIL import Image

    if pixels is None:
        return None
    Image.fromarray(pixels).save(data := io.BytesIO(), "png")
    return b64encode(data.getvalue()).decode()
