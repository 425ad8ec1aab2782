"""The settings by name, as the command line and the screen show and take them."""

from __future__ import annotations

import unicodedata

from dsh_tui.actions.home import Home
from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.userdata.files import absolute
from dsh_tui.userdata.settings import MAX_LIMIT, RewriteSettings

MEANINGS = {
    "rewrites.enabled": N_("Use rewrites at all; off keeps them stored"),
    "rewrites.apply": N_("Send them to the model; off makes them annotations"),
    "rewrites.card": N_("Show a card with the original and the effect"),
    "rewrites.limit": N_("The most characters in one"),
    "rewrites.directory": N_("Where they are kept; changing it moves them"),
}
_SWITCHES = dict.fromkeys(("on", "true", "yes", "1"), True)
_SWITCHES |= dict.fromkeys(("off", "false", "no", "0"), False)

Value = bool | int | str


def values(home: Home) -> dict[str, Value]:
    now = home.settings.rewrites
    found = {name: getattr(now, name.partition(".")[2]) for name in MEANINGS}
    return found | {"rewrites.directory": str(home.rewrites.directory)}


def spelled(value: Value) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def known(name: str) -> str:
    if (tidy := name.strip().lower()) not in MEANINGS:
        names = ", ".join(MEANINGS)
        message = tr("No setting is named {name!r}. Try {names}.", name=name, names=names)
        raise UserError("not-found", message)
    return tidy


def change(home: Home, name: str, text: str) -> None:
    """Set a value as someone typed it. Blank text, or "default", sets the default."""
    name = known(name)
    field = name.partition(".")[2]
    word = unicodedata.normalize("NFKC", text).strip().lower()
    value: Value = getattr(RewriteSettings(), field)
    if word in ("", "default"):
        pass
    elif isinstance(value, bool):
        if word not in _SWITCHES:
            message = tr("{name} is on or off, not {text!r}.", name=name, text=text)
            raise UserError("bad-setting", message)
        value = _SWITCHES[word]
    elif isinstance(value, int):
        digits = word.replace(",", "").replace("_", "")
        if not (digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= MAX_LIMIT):
            message = tr(
                "{name} is a number from 1 to {max_limit:,}, not {text!r}.",
                name=name,
                max_limit=MAX_LIMIT,
                text=text,
            )
            raise UserError("bad-setting", message)
        value = int(digits)
    else:
        value = str(absolute(text))
    home.rewrites.configure(**{field: value})
