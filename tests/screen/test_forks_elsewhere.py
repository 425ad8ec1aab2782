"""DSH files a log under its session's directory, so a fork may lie in any project's folder."""

from dsh_tui.actions.home import Home
from tests.support.logs import Log
from tests.support.sources import Vault
from tests.support.visit import visit


def fork_in(cwd, source, session_id):
    fork = source.fork(session_id, 2)
    fork.header["cwd"] = cwd
    return fork


async def test_a_fork_in_another_directory_appears_and_is_followed(opened_home, home):
    source = Log("a").turns("one", "two")
    source.write(home)
    fork_in("/early", source, "b").turns("made before").write(home)
    async with visit(opened_home, "a") as user:
        # Once this one shows, the one look through the whole store is over.
        await user.see("made before")
        fork = fork_in("/late", source, "c").turns("made since")
        fork.write(home)
        await user.see("made since")
        fork.turns("went on").write(home)
        await user.see("went on")


async def test_a_fork_in_another_store_is_followed_and_listed(
    opened_home, home, tmp_path, monkeypatch
):
    vault, source = Vault(tmp_path / "vault", monkeypatch), Log("a").turns("one", "two")
    source.write(home)
    fork = source.fork("b", 2).turns("in the vault")
    vault.put(fork)
    async with visit(Home(opened_home.places, opened_home.environ)) as user:
        await user.see("Re: in the vault")
        await user.press("enter")
        await user.at("in the vault")
        await user.see(" two")
        vault.put(fork.turns("went on"))
        await user.see("went on")
