"""The limits on the UI that import-linter cannot see, since they are about attributes."""

import ast
import functools
import importlib
import inspect
from pathlib import Path

import pytest
from textual._compositor import Compositor
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen
from textual.widget import Widget

import linkcode_tui.ui

UI = Path(linkcode_tui.ui.__file__).parent
TERMINAL = sorted(UI.glob("terminal/*.py"))
OTHERS = sorted(set(UI.rglob("*.py")) - set(TERMINAL))

# All that ui/terminal/ overrides, calls or sets, of what Textual does not promise to keep.
INTERNALS = {
    App: "_batch_count _close_messages_no_wait _display _driver _exception _fatal_error _loop"
    " _return_code _sync_available panic",
    Compositor: "_get_renders _visible_widgets visible_widgets",
    LinuxDriver: "_app _file _key_thread _loop disable_input exit_event fileno process_message"
    " attrs_before run_input_thread start_application_mode stop_application_mode write",
    Screen: "_compositor",
    Widget: "_bindings _styles_cache",
    XTermParser: "_sequence_to_key_events _timeout_time feed tick",
}
# These belong to NamedTuple and to Rich.
NOT_TEXTUALS = {"_replace", "_color_system"}


@functools.cache
def tree_of(file):
    return ast.parse(Path(file).read_text())


def classes_in(file):
    return [node for node in tree_of(file).body if isinstance(node, ast.ClassDef)]


def attributes_in(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]


def is_on_self(attribute):
    return ast.unparse(attribute.value) in ("self", "super()")


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@functools.cache
def names_of(kind):
    """What Textual's classes among its bases define, or set on their instances."""
    names = set()
    for base in kind.__mro__:
        if base.__module__.startswith("textual."):
            [node] = [n for n in classes_in(inspect.getfile(base)) if n.name == base.__name__]
            names |= set(vars(base))
            names |= {
                found.attr
                for found in attributes_in(node)
                if is_on_self(found) and isinstance(found.ctx, ast.Store)
            }
    return names


def internals_used_by(file):
    """Private names on other objects, and those that a class shares with a base from Textual."""
    used = {found.attr for found in attributes_in(tree_of(file)) if not is_on_self(found)}
    name = ".".join(file.relative_to(UI.parents[1]).with_suffix("").parts)
    for node in classes_in(file):
        own = {found.attr for found in attributes_in(node) if is_on_self(found)}
        own |= {found.name for found in node.body if hasattr(found, "name")}
        used |= own & names_of(getattr(importlib.import_module(name), node.name))
    return set(filter(is_private, used)) - NOT_TEXTUALS


def test_only_the_terminal_folder_touches_internals():
    assert {file.name: used for file in OTHERS if (used := internals_used_by(file))} == {}


@pytest.mark.parametrize("kind", INTERNALS)
def test_textual_still_has_each_internal(kind):
    assert set(INTERNALS[kind].split()) - names_of(kind) == set()


def test_the_list_of_internals_is_whole():
    used = set().union(*map(internals_used_by, TERMINAL))
    assert used == set(filter(is_private, " ".join(INTERNALS.values()).split()))


def test_commands_never_reach_the_app_or_a_screen():
    reaching = [
        f"{file.name}:{found.lineno}"
        for file in UI.glob("commands/*.py")
        for found in attributes_in(tree_of(file))
        if found.attr in ("app", "screen")
    ]
    assert reaching == []
