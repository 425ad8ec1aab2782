"""The demo: a throwaway home, filled by the same actions that the screen uses."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import os
import shlex
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from dsh_tui import codec
from dsh_tui.actions.home import Home
from dsh_tui.actions.rewrite import rewrite
from dsh_tui.actions.run import carry_on, prompts, rerun
from dsh_tui.actions.run.execute import Running
from dsh_tui.checkpoints.git import Git, has_git
from dsh_tui.demo import story
from dsh_tui.demo.model import Answer, ScriptedModel
from dsh_tui.host.runtime import bundled_runtime, find_runtime
from dsh_tui.i18n import N_, tr
from dsh_tui.model.lookup import find_target
from dsh_tui.model.plan import plan_from
from dsh_tui.userdata.config import Config
from dsh_tui.userdata.drafts import Draft, for_new_session, for_session
from dsh_tui.userdata.places import Places

BANNER = N_("Demo: real DSH, an offline scripted model, and a throwaway sample home.")
_MODEL = "scripted-model"
_SETTINGS = [
    {"id": "llm-deepseek", "config": {"models": [{"id": _MODEL}, {"id": f"{_MODEL}-2"}]}},
    {"id": "agent-default-model", "config": {"provider": "deepseek-official", "model": _MODEL}},
]


@contextlib.contextmanager
def sample_home(config: Config | None = None) -> Iterator[Home]:
    """Give a home whose logs, drafts, cache and projects are all in one throwaway place."""
    runtime = bundled_runtime() or find_runtime(os.environ)
    with (
        tempfile.TemporaryDirectory(prefix="dsh-demo-", ignore_cleanup_errors=True) as directory,
        ScriptedModel(lambda _: Answer()) as model,
    ):
        root = Path(directory).resolve()
        settings = {"dsh/cordis.patch.yml": codec.encode(_SETTINGS).decode()}
        for name, text in (story.FILES | settings).items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        environ = model.environment(root, os.environ.get("PATH", os.defpath))
        environ["DSH_TURNS_DSH"] = shlex.join(runtime.command)
        places = Places.of(root / "dsh", root / "state", root / "cache")
        if has_git(environ):
            _commit(root / "shop", environ)
        try:
            asyncio.run(_play(Home(places, environ), root, model))
            yield Home(places, environ, config)
        finally:
            asyncio.run(Home(places, environ).hosts.stop_all())


def _commit(project: Path, environ: dict[str, str]) -> None:
    git = Git(project / ".git", project, environ)
    git.run("init", "--quiet", "--template=")
    git.run("add", "--all")
    git.run("commit", "--quiet", "--message", story.COMMIT)


async def _play(home: Home, root: Path, model: ScriptedModel) -> None:
    async def finish(running: Running) -> str:
        await running.finish()
        return running.job.session

    async def say(session_id: str, *texts: str) -> str:
        for text in texts:
            draft = Draft(for_session(session_id), text)
            await finish(await carry_on.send(home, *home.named(session_id), draft))
        return session_id

    async def start(project: str, first: str, *texts: str) -> str:
        cwd = str(root / project)
        running = await carry_on.start(home, cwd, Draft(for_new_session(cwd), first))
        return await say(await finish(running), *texts)

    async def change(session_id: str, turn: int, text: str, in_place: bool) -> str:
        conversation, session = home.named(session_id)
        plan = plan_from(session, find_target(session, "prompt", turn, None))
        draft = prompts.edit_of(prompts.read_prompt(conversation, session, plan.target), text)
        action = rerun.truncate if in_place else rerun.branch
        return await finish(await action(home, conversation, plan, draft))

    with contextlib.closing(home.hosts):
        has_sandbox = not (await home.hosts.hold()).about.sandbox
        model.script = functools.partial(story.told, has_sandbox=has_sandbox)
        await start("blog", story.LANGUAGES)
        await start("blog", story.DEPLOY, story.DRY_RUN)
        cart = await start("shop", story.LOOK, story.FIX, story.ROUND, story.DISCOUNT)
        conversation = home.conversation(cart)
        fixed = conversation.transcript(cart, conversation.session(cart).turns[1]).replies[-1]
        rewrite(home, cart, fixed, story.FIX_REWRITE)
        second = await change(cart, 3, story.CENTS, in_place=False)
        await change(second, 3, story.DECIMAL, in_place=True)
        await say(second, story.TEST)
    model.script = functools.partial(story.improvised, has_sandbox=has_sandbox)


def run_demo(config: Config) -> int:
    print(tr("Starting DSH and playing the sample conversations through it…"), flush=True)
    # The sample home is cleared away even if the terminal is closed.
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: sys.exit(129))
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(sample_home(config))
        from dsh_tui.ui.app import TurnsApp

        app = TurnsApp(home, banner=tr(BANNER), here=home.places.home.with_name("shop"))
        clearing = threading.Lock()

        def clear() -> None:
            with clearing:
                stack.close()

        status = app.run_at_terminal(on_hangup=clear)
        clear()
    return status
