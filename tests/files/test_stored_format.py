"""What release 0.5.0 stored about a project opens whole. Never change these texts."""

import hashlib

import zstandard

from dsh_tui.model.files.parts import key_of
from tests.support.logs import Log
from tests.support.projects import files_in, git, put

OLD, NEW = "5626abf0f72e58d7a153368ba57db4c673c0e171", "f719efd430d52bcfc8566a43b2eb655688d38871"
KEY = "1700000000014-" + hashlib.sha256(b"prompt").hexdigest()[:12]
RECORD = f"""{{"version": 1, "session": "0123456789abcdef", "started": 1700000000015.5,
"ended": 1700000000900.5, "head": "", "before": "{"1" * 40}", "after": "{"2" * 40}",
"changes": [["a.txt", [33188, "{OLD}"], [33188, "{NEW}"], 1, 1]], "left_out": [".env"],
"were_empty": [], "are_empty": [],
"unsure": [], "unfinished": false, "interrupted": false, "flaw": "", "cause": ""}}"""
MOVE = f"""{{"version": 1, "time": 1700000001000.5, "undone": ["{KEY}"], "redone": {{}},
"turned": ["{KEY}"], "paths": ["a.txt"], "directories": {{}},
"made": [], "session": "", "cut": "", "undoable": [1]}}"""
SIDES = b"\x91\x92\x92\xcd\x81\xa4\xc4\x04two\n\x92\xcd\x81\xa4\xc4\x04one\n"


def test_version_1(played, call):
    log = Log("session-a", played.project).turn("one", calls=[("bash", {"command": "work"})])
    for event in log.events:
        if event["type"] == "turn/start":
            event["time"] = 1_700_000_000_014
        if event["type"] == "user/message":
            event["data"]["id"] = "prompt"
    log.write(played.home.places.home)
    name = hashlib.sha256(f"'{played.project}'".encode()).hexdigest()[:16]
    store = played.home.places.home / "dsh-turns/files" / name
    about = f'{{"version": 1, "project": "{played.project}", "directories": [], "sessions": {{}}}}'
    put(store, {"project.json": about, f"turns/{KEY}.json": RECORD, "moves/1/move.json": MOVE})
    put(store, {"moves/1/files.zst": zstandard.compress(SIDES)})
    put(store, {"kept.json": f'{{"version": 1, "parts": {{"other": {{"{KEY}": true}}}}}}'})
    git(store, "init", "--quiet", "--bare", "git")
    for text in (b"one\n", b"two\n"):
        git(store / "git", "hash-object", "-w", "--stdin", given=text)
    put(played.project, {"a.txt": "one\n"})

    assert key_of(1_700_000_000_014, 1, "prompt") == KEY
    assert call("changes", "session-a")["files"] == [
        {"path": "a.txt", "status": "modified", "added": 1, "removed": 1}
    ]
    assert call("send", "session-a", "--dry-run")["moved"] == ["a.txt"]
    assert call("checkout", "--undo")["moved"] == ["a.txt"]
    assert files_in(played.project)["a.txt"][1] == b"two\n"
    assert call("checkout", "session-a", "--before")["moved"] == ["a.txt"]
    assert files_in(played.project)["a.txt"][1] == b"one\n"
