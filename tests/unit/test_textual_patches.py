"""Textual still has the private parts that we lean on, and only one package leans on them."""

import ast
import functools
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import pytest
from textual.app import App
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import TextArea

import dsh_tui

ROOT = Path(dsh_tui.__file__).parent
PATCHES = ROOT / "ui/textual_patches"
WRAPPING = "textual.document._wrapped_document"

# What is called, overridden or replaced.
SIGNATURES = {
    "textual.app:App._display": "self, screen, renderable",
    "textual.app:App._fatal_error": "self",
    "textual.screen:Screen._on_screen_resume": "self, event",
    "textual.screen:Screen._refresh_layout": "self, size, scroll",
    "textual.screen:Screen._compositor_refresh": "self",
    "textual._compositor:Compositor.update_widgets": "self, widgets",
    "textual._compositor:ChopsUpdate": "chops, spans, chop_ends",
    "textual._styles_cache:StylesCache.clear": "self",
    "textual._xterm_parser:XTermParser.feed": "self, data",
    "textual.keys:_character_to_key": "character",
    f"{WRAPPING}:WrappedDocument.wrap": "self, width, tab_width",
    f"{WRAPPING}:WrappedDocument.location_to_offset": "self, location",
    f"{WRAPPING}:WrappedDocument.get_sections": "self, line_index",
    "textual._wrap:compute_wrap_offsets": "text, width, tab_size, fold, precomputed_tab_sections",
    "textual.expand_tabs:get_tab_widths": "line, tab_size",
}
# Globals that are replaced. Each module must still call its own by that name.
REPLACED = {
    "textual.drivers.linux_driver": ["XTermParser", "getincrementaldecoder"],
    WRAPPING: ["compute_wrap_offsets", "get_tab_widths"],
    "textual.widgets._text_area": ["WrappedDocument"],
}
# What is read or set.
ATTRIBUTES = {
    App: [
        *("_batch_count", "_disable_notifications", "_disable_tooltips", "_driver"),
        *("_mounted_event", "_return_code"),
    ],
    Screen: ["_compositor", "_dirty_widgets", "_layout_required"],
    Widget: ["_bindings", "_border_subtitle", "_border_title", "_styles_cache"],
    pkgutil.resolve_name("textual._compositor:Compositor"): ["_dirty_regions", "_full_map"],
    TextArea: ["_draw_cursor", "_theme"],
    pkgutil.resolve_name(f"{WRAPPING}:WrappedDocument"): ["_offset_to_line_info"],
}


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


@functools.cache
def textual_privates(kind):
    """Return the private names that a class has from Textual, with those of its instances."""
    names = set()
    for base in kind.__mro__:
        if base.__module__.startswith("textual."):
            names.update(vars(base), re.findall(r"self\.(\w+)(?::.*)? = ", inspect.getsource(base)))
    return set(filter(is_private, names))


def private_uses(file):
    """Return the private names of Textual's that a module imports, overrides or reaches for."""
    tree, found = ast.parse(file.read_bytes()), set()
    of_any_widget = set().union(*map(textual_privates, ATTRIBUTES))
    for node in ast.walk(tree):
        match node:
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                    if parts[0] == "textual" and any(map(is_private, parts)):
                        found.add(".".join(parts))
            case ast.Attribute(attr=name) if name in of_any_widget:
                # On `self` it may be a name of our own. That depends on the class, below.
                if ast.unparse(node.value) not in ("self", "super()", "os"):
                    found.add(name)
    module = importlib.import_module(".".join(file.relative_to(ROOT.parent).with_suffix("").parts))
    for definition in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        inherited = textual_privates(getattr(module, definition.name))
        for node in ast.walk(definition):
            match node:
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                    found |= {name} & inherited
                case ast.Attribute(attr=name):
                    found |= {name} & inherited
    return found


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_patched_function_has_its_signature(name):
    assert ", ".join(inspect.signature(pkgutil.resolve_name(name)).parameters) == SIGNATURES[name]


@pytest.mark.parametrize("module", REPLACED)
def test_a_replaced_global_is_still_called(module):
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    called = {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}
    assert set(REPLACED[module]) - called == set()


@pytest.mark.parametrize("kind", ATTRIBUTES)
def test_a_private_attribute_exists(kind):
    assert set(ATTRIBUTES[kind]) - textual_privates(kind) == set()


def test_those_lists_have_all_that_the_patches_use():
    listed = {name for names in ATTRIBUTES.values() for name in names}
    listed |= {re.split("[.:]", name)[-1] for name in SIGNATURES}
    used = {name for file in PATCHES.glob("*.py") for name in private_uses(file)}
    # An import that is gone fails by itself.
    assert {name for name in used if "." not in name} - listed == set()


def test_nothing_else_uses_a_private_name_of_textual():
    files = (file for file in (ROOT / "ui").rglob("*.py") if PATCHES not in file.parents)
    uses = {str(file.relative_to(ROOT)): private_uses(file) for file in files}
    assert {file: names for file, names in uses.items() if names} == {}
