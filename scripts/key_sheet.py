"""Print docs/keys.md, which is made from the bindings."""

from dsh_tui.ui import keymap

HEAD = """# Keys

`scripts/key_sheet.py` makes this page from the bindings. `?` shows the same on the screen, and
`ctrl+p` finds any of it by name. To change a key, name it in [`config.toml`](settings.md#keys).
"""


def sheet():
    lines = [HEAD]
    for title, section in keymap.SECTIONS.items():
        lines += [f"## {title}\n", "| Keys | | Name |", "|---|---|---|"]
        for each in section:
            names = (keymap.display(key).replace("^", "ctrl+") for key in each.key.split(","))
            pressed = " ".join(f"`{name}`" for name in names).replace("|", "\\|")
            lines.append(f"| {pressed} | {each.tooltip} | `{each.id}` |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(sheet(), end="")
