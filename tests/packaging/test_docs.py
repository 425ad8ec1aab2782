"""The manual names what the program has."""

import re
from pathlib import Path

from dsh_tui.cli.commands.table import GROUPS
from dsh_tui.cli.parser import parser_for
from scripts.key_sheet import sheet

ROOT = Path(__file__).parents[2]


def test_the_key_sheet_is_that_of_the_bindings():
    assert (ROOT / "docs/keys.md").read_text(encoding="utf-8") == sheet()


def test_each_command_and_option_is_documented():
    text = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    names = [name for group in GROUPS.values() for name in group]
    actions = (action for name in names for action in parser_for([name])[0]._actions)
    options = {o for action in actions for o in action.option_strings if o.startswith("--")}
    wanted = [f"`{name}" for name in names] + sorted(options - {"--help"})
    assert [each for each in wanted if each not in text] == []


def test_each_link_leads_somewhere():
    broken = []
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            heads = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
            if not target.exists() or (
                anchor and anchor not in (h.lower().replace(" ", "-") for h in heads)
            ):
                broken.append((page.name, name, anchor))
    assert broken == []
