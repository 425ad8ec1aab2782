"""The cache holds conversation text: it is private, forgetful, bounded, and changes no result."""

import os
import shutil

import pytest

from dsh_tui.actions.search import search
from dsh_tui.model.search import Query
from dsh_tui.sources import catalog
from tests.support.logs import Log


def files(home):
    return [path for path in (home.parent / "cache").rglob("*") if path.is_file()]


def holds(home, word):
    return [path.name for path in files(home) if word.encode() in path.read_bytes()]


@pytest.fixture
def filled(home, call, monkeypatch):
    """Two sessions, in every kind of cache file. It gives the log of the secret one."""
    Log("kept").turns("harmless").write(home)
    path = Log("deleted").turns("secret").write(home)
    for words in (["list"], ["search", "e"], ["search", "e", "--tools"]):
        call(*words)
    monkeypatch.setenv("LANGUAGE", "zh")
    call("list", plain=True)
    assert len(holds(home, "secret")) == 4
    return path


def test_only_its_owner_can_read_it(home, filled):
    paths = (home.parent / "cache").rglob("*")
    assert {path.stat().st_mode & 0o077 for path in paths} == {0}


@pytest.mark.parametrize("words", [["list"], ["search", "x", "--tools"], ["show", "kept"]])
def test_any_command_has_all_of_it_forget_a_deleted_session(home, call, filled, words):
    shutil.rmtree(filled.parent)
    call(*words)
    assert holds(home, "secret") == holds(home, "deleted") == []
    assert len(holds(home, "harmless")) >= 4


def test_a_home_that_was_deleted_whole_is_forgotten_by_a_command_on_another(home, call, filled):
    Log("other").turns("elsewhere").write(other := home.parent / "other")
    call("list", "--home", str(other))
    assert holds(home, "secret")
    shutil.rmtree(home)
    call("list", "--home", str(other))
    assert holds(home, "secret") == holds(home, "harmless") == []
    assert holds(home, "elsewhere")


def test_a_damaged_or_unwritable_list_changes_nothing(home, call):
    Log("a").turns("one").title("Cart").write(home)
    expected = call("list")
    for file in files(home):
        sound = file.read_bytes()
        for at in range(0, len(sound), 3):
            file.write_bytes(sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :])
            assert call("list") == expected
        file.unlink()
        file.mkdir()
        assert call("list") == expected
    shutil.rmtree(cache := home.parent / "cache")
    cache.touch()
    assert call("list") == expected


def test_a_full_list_keeps_to_its_limit_and_to_the_newest(home, call, monkeypatch):
    monkeypatch.setattr(catalog, "LIMIT", 5000)
    for number in range(30):
        os.utime(Log(f"s{number}").turns(f"word {number}.").write(home), (number, number))
    assert len(call("list")) == len(call("list")) == 30
    (file,) = (home.parent / "cache").glob("*/sessions-*")
    assert file.stat().st_size <= 5004
    assert (holds(home, "word 29."), holds(home, "word 0.")) == ([file.name], [])


def test_what_a_search_writes_after_a_deletion_was_noticed_is_forgotten_too(
    home, opened_home, call
):
    Log("kept").turns("harmless").write(home)
    path = Log("deleted").turns("secret").write(home)
    steps = search(opened_home, Query("e"))
    next(steps), next(steps)
    shutil.rmtree(path.parent)
    call("list")
    list(steps)
    call("list")
    assert holds(home, "secret") == []


def test_a_process_forgets_what_only_another_had_cached(home, opened_home, call):
    Log("kept").turns("harmless").write(home)
    opened_home.catalog.entries()
    path = Log("deleted").turns("secret").write(home)
    call("list")
    shutil.rmtree(path.parent)
    Log("new").turns("harmless").write(home)
    opened_home.catalog.logs()
    assert holds(home, "secret") == []


def test_what_was_cached_in_one_language_is_shown_in_another(home, call, monkeypatch):
    log = Log("odd").turns("one")
    log.events[-1]["colour"] = "red"
    log.write(home)
    monkeypatch.setenv("LANGUAGE", "zh")
    assert "不认识的键 'colour'" in call("doctor", plain=True, status=1)
    monkeypatch.setattr("dsh_tui.sources.catalog.summarise", None)
    (session,) = call("list")
    assert "has the key 'colour', unknown to DSH" in session["problems"][0]["message"]
