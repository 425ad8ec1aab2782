"""The manual lists the codes that the program has, and no others."""

import ast
import re
from pathlib import Path
from typing import get_args

from dsh_tui import errors

ROOT = Path(__file__).parents[2]
# These are problems that only `doctor` reports. No command fails with one.
OF_DOCTOR = {
    *("unconvertible", "later-dsh", "misplaced-file", "mixed-compression", "duplicate-id"),
    *("unknown-root", "bad-store"),
}


def documented(page, heading):
    """Return the codes in the first column of the table under a heading."""
    section = (ROOT / "docs" / page).read_text("utf-8").split(f"\n## {heading}\n")[1]
    cells = re.findall(r"^\|([^|]*)\|", section.partition("\n## ")[0], re.M)
    return set(re.findall(r"`([^`]+)`", " ".join(cells)))


def test_the_errors_are_those_of_the_manual():
    assert set(get_args(errors.CommandCode)) == documented("commands.md", "Errors")


def test_the_faults_are_those_of_the_manual():
    assert set(get_args(errors.FaultCode)) == documented("logs.md", "Damage") - OF_DOCTOR


def test_each_code_is_used():
    files = set((ROOT / "dsh_tui").rglob("*.py")) - {ROOT / "dsh_tui/errors.py"}
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert set(get_args(errors.ErrorCode)) - constants == set()
