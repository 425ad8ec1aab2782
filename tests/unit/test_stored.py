"""What users have stored must open in every later release. Add samples here; never edit them."""

import hashlib

from dsh_tui.log.events import Block
from dsh_tui.model.origins import Origin
from tests.support.logs import Log

REWRITES_1 = """{"version": 1, "session": "s", "messages": {
  "m1": [{"text": "甲", "time": 1}, {"text": "乙", "time": 2}],
  "m2": [{"text": "丙", "time": 3}, {"text": null, "time": 4}]}}"""
NOTE_1 = """{"version": 1, "session": "s", "source": "p",
  "origin": {"kind": "edit", "by": "dsh-tui", "before": "Old", "after": "New"}}"""
DRAFT_1 = """{"version": 1, "id": "s", "target": "session:s", "text": "草稿", "time": 5,
  "sent_as": "", "attachments": [{"type": "image", "attachment": {"attachmentId": "sha256:00"}}]}"""
REWRITES_1_BY = """{"version": 1, "session": "s", "messages": {
  "m1": [{"text": "甲", "time": 1, "by": "dsh-message-edit"}]}}"""
LABELS_1 = """{"version": 1,
  "sessions": {"s": {"session": "s", "turn": null, "label": "最好", "star": false}},
  "turns": {"1-5-first": {"session": "s", "turn": 1, "label": "", "star": true},
    "2-6-second-reply": {"session": "s", "turn": 2, "label": "b", "star": false}}}"""
DRAFT_1_MODEL = """{"version": 1, "id": "s", "target": "new:/p", "text": "x", "time": 5,
  "sent_as": "", "attachments": [], "model": "p/m", "effort": "max"}"""
HIDDEN_1 = """{"version": 1, "sessions": ["s", "会话"]}"""
SETTINGS_1 = """{"version": 1, "rewrites":
  {"enabled": true, "apply": false, "card": false, "limit": 7, "directory": "%s"}}"""


def store(directory, text):
    directory.mkdir(parents=True)
    path = directory / f"{hashlib.sha256(b's').hexdigest()}.json"
    path.write_text(text, encoding="utf-8")
    return path


def test_format_1_opens_whole(home, opened_home):
    tag = hashlib.sha256(bytes(home)).hexdigest()[:12]
    store(home / "dsh-turns/rewrites", REWRITES_1)
    store(home / "dsh-turns/notes", NOTE_1)
    store(opened_home.places.state / "drafts" / tag, DRAFT_1)

    assert opened_home.rewrites.in_force("s") == {"m1": "乙"}
    assert [revision.text for revision in opened_home.rewrites.history("s")["m2"]] == ["丙", None]
    assert opened_home.notes.origins(["s"]) == {"s": Origin("edit", "dsh-tui", "Old", "New")}
    draft = opened_home.drafts.latest("session:s", ())
    assert draft.text == "草稿"
    assert draft.attachments == (Block("image", attachment={"attachmentId": "sha256:00"}),)


def test_format_1_of_settings_and_hidden_branches_opens_whole(home, opened_home):
    store(home / "kept", REWRITES_1_BY)
    opened_home.places.ours.mkdir()
    (home / "dsh-turns/hidden.json").write_text(HIDDEN_1, encoding="utf-8")
    (home / "dsh-turns/settings.json").write_text(SETTINGS_1 % (home / "kept"))

    assert opened_home.hidden.all() == {"s", "会话"}
    assert opened_home.rewrites.current("s") == {"m1": ("甲", False, "dsh-message-edit")}
    assert (opened_home.settings.rewrites.card, opened_home.settings.rewrites.limit) == (False, 7)


def test_format_1_of_labels_still_finds_its_turns_and_a_draft_its_model(home, opened_home, call):
    log = Log("s").turns("one", "two")
    starts, prompts, replies = (
        [event for event in log.events if event["type"] == kind]
        for kind in ("turn/start", "user/message", "assistant/message")
    )
    starts[0]["time"], starts[1]["time"] = 5, 6
    prompts[0]["data"]["id"], prompts[1]["data"]["id"] = "first", "second"
    replies[1]["data"]["message"]["id"] = "reply"
    log.write(home)
    store(opened_home.drafts.directory, DRAFT_1_MODEL)
    opened_home.places.ours.mkdir()
    (home / "dsh-turns/labels.json").write_text(LABELS_1, encoding="utf-8")

    assert [(each["turn"], each["label"]) for each in call("labels", "s")] == [
        (1, ""),
        (2, "b"),
        (None, "最好"),
    ]
    assert [(each.model, each.effort) for each in opened_home.drafts.all()] == [("p/m", "max")]


def test_a_later_format_is_named_and_left_as_it_is(home, call):
    Log("s").turns("one").write(home)
    later = REWRITES_1.replace('"version": 1', '"version": 2')
    path = store(home / "dsh-turns/rewrites", later)

    error = call("rewrite", "s", "--turn", 1, "--text", "x", status=1)["error"]
    assert "format 2, from a newer dsh-tui" in error["message"]
    assert path.read_text(encoding="utf-8") == later
