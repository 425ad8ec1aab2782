"""Another store of sessions needs its source and a row in the table, and nothing else."""

from tests.support.logs import Log
from tests.support.sources import Vault


def test_commands_read_a_conversation_that_lies_in_two_stores(home, tmp_path, monkeypatch, call):
    source = Log("a").turns("one", "two")
    source.write(home)
    fork = source.fork("b", 2).turns("needle")
    Vault(tmp_path / "vault", monkeypatch).put(fork)

    assert {(each["id"], each["conversation"]) for each in call("list")} == {("a", "a"), ("b", "a")}
    assert "needle" in call("tree", "a", plain=True)
    assert "Re: needle" in call("show", "b", plain=True)
    assert call("events", "b") == [fork.header, *fork.events]
    for _ in ("cold", "cached"):
        assert "needle" in call("search", "needle", plain=True)
