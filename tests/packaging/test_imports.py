"""Imports run one way, and no folder outgrows a glance."""

import ast
import graphlib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FILES = sorted((ROOT / "dsh_tui").rglob("*.py"))

# A package imports only from its own row, and from the rows above it.
LAYERS = [
    [file.stem for file in ROOT.glob("dsh_tui/*.py") if file.stem != "__main__"],
    ["log"],
    ["model"],
    ["views"],
    ["export"],
    ["cache", "sources", "userdata"],
    ["checkpoints", "host"],
    ["actions"],
    ["ui"],
    ["demo"],
    ["cli"],
    ["__main__"],
]
MOST_MODULES = 22


def name_of(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def layer_of(module):
    package = f"{module}.__init__".split(".")[1]
    rows = [number for number, row in enumerate(LAYERS) if package in row]
    assert rows, f"{package} needs a place in LAYERS"
    return rows[0]


def imported(node, modules):
    """Yield the modules of ours that some code imports when it runs, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names if alias.name in modules)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        for alias in node.names:
            if (submodule := f"{node.module}.{alias.name}") in modules:
                yield submodule
            elif node.module in modules:
                yield node.module
    else:
        only_for_types = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        for child in node.orelse if only_for_types else ast.iter_child_nodes(node):
            yield from imported(child, modules)


@pytest.fixture(scope="module")
def imports():
    trees = {name_of(file): ast.parse(file.read_bytes()) for file in FILES}
    return {name: set(imported(tree, trees)) for name, tree in trees.items()}


def test_no_module_imports_from_a_layer_that_builds_on_it(imports):
    pairs = [(module, other) for module, others in imports.items() for other in others]
    assert ("dsh_tui.__main__", "dsh_tui.cli.main") in pairs
    assert [(a, b) for a, b in pairs if layer_of(a) < layer_of(b)] == []


def test_no_modules_import_each_other_in_a_cycle(imports):
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_log_and_model_translate_nothing():
    """They make phrases, which can be cached and then shown in any language."""
    translating = {"i18n", "tr", "worded", "count", "duration", "age", "ago", "when"}
    core = [file for file in FILES if name_of(file).startswith(("dsh_tui.log.", "dsh_tui.model."))]
    names = {
        (name_of(file), alias.name.rpartition(".")[2])
        for file in core
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert ("dsh_tui.model.grammar", "lazy") in names
    assert [(module, name) for module, name in names if name in translating] == []


def test_no_folder_has_much_over_twenty_modules():
    modules = [*FILES, *(ROOT / "dsh_tui").rglob("*.mjs")]
    sizes = Counter(file.parent for file in modules if file.stem != "__init__")
    assert {folder: size for folder, size in sizes.items() if size > MOST_MODULES} == {}
