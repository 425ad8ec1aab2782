"""What later DSH and Desktop do differently, each by a stand-in on the runtime that can be run."""

import contextlib
import json
import shutil

import pytest
import zstandard

from dsh_tui.actions.run import trial
from dsh_tui.errors import UserError
from dsh_tui.host import install
from dsh_tui.host.runtime import bundled_runtime
from tests.dsh.test_trial import truncate
from tests.dsh.test_truncate_state import TEA
from tests.support.acting import do, results
from tests.support.terminal import at_a_terminal

WITHOUT_ROOT = """
import * as bridge from './real.mjs';
export const name = bridge.name;
export const apply = (ctx, config) => bridge.apply(new Proxy(ctx, {
  get(_, key) {
    if (key === 'root') throw new Error('cannot get property "root" without inject');
    return key === Symbol.for('cordis.root') ? ctx.root : ctx[key];
  },
}), config);
"""
# DSH's own parts go on using them.
WITHOUT_WHOLE_LOGS = """
export function apply(ctx) {
  ctx.on('session/created', (session) => {
    for (const name of ['snapshotEvents', 'eventAt']) {
      const own = session[name].bind(session);
      session[name] = (...args) => {
        const caller = new Error().stack.split('\\n')[2];
        if (caller.includes('/bridge/')) throw new Error(`${name} is gone`);
        return own(...args);
      };
    }
  }, { global: true });
}
"""
EDITED_SCHEDULES = """
export const inject = ['schedule'];
export function apply({ schedule }) {
  const remove = schedule.delete.bind(schedule);
  schedule.delete = undefined;
  schedule.edit = async ({ id, action }) => {
    const { sessionId } = (await schedule.catalog()).find((each) => each.id === id);
    return action === 'delete' && remove({ id, sessionId });
  };
}
"""
# A turn that fails before its step gives its input back to the queue.
RETURNED_INPUT = """
import fs from 'node:fs';
export function apply(ctx, { file }) {
  ctx.on('system-prompt/assemble', (_, { agent }, next) => {
    if (!fs.existsSync(file)) return next();
    fs.rmSync(file);
    agent.inbox.prepend('next-turn', claimed);
    throw new Error('not now');
  }, { global: true });
  let claimed;
  ctx.on('agent/inbox/claimed', ({ message }) => { claimed = message; }, { global: true });
}
"""
# The model is the agent's own, the system prompt is logged in parts, and there are more modes.
NEWER_AGENTS = """
export function apply(ctx, { worktree }) {
  ctx.on('agent/created', ({ agent }) => {
    const controller = ctx.get('sessionController').agents;
    const low = (route) => ({ ...route, reasoningEffort: 'low' });
    agent.model = { select: (route) => controller.selectForNextRequest(agent, low(route)) };
  }, { global: true });
  ctx.on('agent/request', ({ agent: { session }, turn, step }, next) => {
    if (turn === 4 && step === 2) {
      const source = { kind: 'system-prompt', sections: [{ name: 'team', state: 'added' }] };
      const content = [{ type: 'text', text: 'Team.' }];
      const message = { id: 'part', role: 'system', content, source };
      session.append('system/message', { turn, step, message }, { surfaceOp: 'append' });
      session.append('team/mode', { enabled: true });
      session.append('workspace-root/change', { cwd: worktree });
    }
    return next();
  }, { global: true });
}
"""
DESKTOP = """
export function apply(ctx, { program, script }) {
  Object.defineProperty(process.versions, 'electron', { value: '40.0.0' });
  process.execPath = program;
  process.argv[1] = script;
}
"""


@pytest.mark.parametrize("connected", [False, True])
async def test_the_root_context_is_under_a_symbol(cart, monkeypatch, connected):
    shutil.copytree(install.SOURCE, bridge := cart.root / "bridge")
    (bridge / "index.mjs").rename(bridge / "real.mjs")
    (bridge / "index.mjs").write_text(WITHOUT_ROOT)
    monkeypatch.setattr(install, "SOURCE", bridge)
    home = cart.open_home()
    if connected:
        install.install(cart.places, agent_tool=False)
    with cart.stock() if connected else contextlib.nullcontext(), contextlib.closing(home.hosts):
        if connected:
            cart.until(cart.hosts)
        assert await truncate(home, cart.id, "3") == "Re: 3"
        assert [host.about.private for host in home.hosts.reachable] == [not connected]


def test_a_session_does_not_hand_out_its_whole_log(cart):
    cart.plug(WITHOUT_WHOLE_LOGS)
    cart.cli("branch", cart.id, "--turn", 2, "--text", "2")
    cart.cli("truncate", cart.id, "--turn", 3, "--text", "3", "--yes")
    with at_a_terminal(cart, "send", cart.id, "--text", "escalate made") as (process, expect):
        expect("command: touch made")
        process.terminate()
    assert cart.hosts()[0]["sessions"][0]["waiting"]


def test_a_reminder_is_deleted_by_editing_it(cart):
    cart.plug(EDITED_SCHEDULES)
    with cart.stock() as dsh:
        cart.cli("connect")
        dsh.say(cart.id, do(TEA))
        cart.cli("truncate", cart.id, "--turn", 4, "--text", do(("schedule_list", {})), "--yes")
    assert results(cart.requests[-1])[-1] == "[]"


@pytest.mark.parametrize("action", [["send"], ["truncate", "--turn", 3, "--yes"]])
def test_input_that_returns_to_the_queue_does_not_run_later(cart, action):
    cart.plug(RETURNED_INPUT, file=str(trigger := cart.root / "fail"))
    trigger.touch()
    error = cart.fails("run-failed", action[0], cart.id, *action[1:], "--text", "new")["error"]
    assert "not now" in error["message"]
    assert (cart.drafts(), cart.resume(cart.id).prompts[2:]) == (["new"], ["three", "again"])


def test_an_event_that_we_do_not_know_is_left_for_dsh_to_judge(cart):
    cart.plug("""
        export function apply(ctx) {
          ctx.on('agent/status', ({ agent, status }) => {
            if (status === 'idle') agent.session.append('unheard/of', {});
          }, { global: true });
        }
    """)
    cart.send(cart.id, "four")
    error = cart.fails("damaged", "send", cart.id, "--text", "six")["error"]
    assert ("unheard/of" in error["message"], "rescue" in error["message"]) == (True, True)


@pytest.mark.parametrize("has", ["a command line", "the same dsh", "another dsh"])
async def test_a_cut_is_tried_on_desktop_without_opening_a_window(cart, monkeypatch, has):
    monkeypatch.setattr(trial, "TESTED", frozenset())
    (program := cart.root / "electron").write_text(
        '#!/bin/sh\n[ "$ELECTRON_RUN_AS_NODE$1" = 1--expose-internals ] ||\n'
        f"exec touch {cart.root}/window\n"
        f'shift 2; exec {bundled_runtime().command[0]} "$@"\n'
    )
    program.chmod(0o700)
    if has == "a command line":
        (cart.root / "cli.js").touch()
    if has != "the same dsh":
        cart.environ["DSH_TURNS_DSH"] = "echo 0.1.0"
    cart.plug(DESKTOP, program=str(program), script=str(cart.root / "index.js"))
    home = cart.open_home()
    with cart.stock(), contextlib.closing(home.hosts):
        cart.cli("connect")
        if has == "another dsh":
            with pytest.raises(UserError, match="another version"):
                await truncate(home, cart.id, "3")
        else:
            assert await truncate(home, cart.id, "3") == "Re: 3"
    assert not (cart.root / "window").exists()


def test_a_cut_takes_back_the_team_mode_the_worktree_and_the_parts_of_the_prompt(cart):
    cart.plug(NEWER_AGENTS, worktree=str(cart.root))
    # Only a DSH that keeps the session open goes on with events that it does not know.
    with cart.stock() as dsh:
        cart.cli("connect")
        dsh.say(cart.id, do(("job_list", {})))
        cart.cli("truncate", cart.id, "--turn", 4, "--text", "four", "--yes")
    lines = zstandard.ZstdDecompressor().stream_reader(cart.log(cart.id), read_across_frames=True)
    events = [json.loads(line) for line in lines.read().splitlines()]
    after = events[[event["type"] for event in events].index("developer/message") + 1 :]
    assert [(event["type"], event["data"]) for event in after[:2]] == [
        ("workspace-root/change", {"cwd": str(cart.project)}),
        ("team/mode", {"enabled": False}),
    ]
    assert (after[2]["type"], after[2]["data"]["message"]["content"]) == ("system/message", [])
    assert "Team." not in json.dumps([cart.requests[-1].body["system"], cart.requests[-1].messages])
    assert cart.session(cart.id).route.reasoning_effort == "low"
