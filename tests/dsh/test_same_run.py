"""Random conversations, played through stock `dsh web` and through dsh-tui, give equal requests.

So do a truncation and a branch. `comparable` has the whole list of what may differ.
"""

import contextlib
import json
import random
import re
import shutil

import pytest

from tests.support.acting import LAST_JOB, bash, do, edit, job, read
from tests.support.world import World

FILES = ("a.py", "b.py")
IDS = re.compile(r"call_[0-9a-f]{12}|bash-[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f-]{27}")


def comparable(request):
    """Return a request without its random ids, clock readings, web page's port and raw log."""
    parts = [{key: value} for key, value in request.body.items() if key != "messages"]
    parts = [part for part in parts if not next(iter(part)).startswith("dsh_")]
    for message in request.messages:
        blocks = (b for b in message["content"] if not b.get("text", "").startswith("Time sampled"))
        parts += [{message["role"]: block} for block in blocks]
    return [re.sub(r"127\.0\.0\.1:\d+", "PAGE", IDS.sub("ID", json.dumps(part))) for part in parts]


def conversation(seed, project):
    """Return steps of every kind, shuffled, and with reads and edits between them."""
    chance = random.Random(seed)
    paths = [project / name for name in FILES]
    kinds = [
        [("job", f"{project}/gate"), ("say", do(("job_output", {"job_id": LAST_JOB})))],
        [("say", do(("working_directory", {"cd": str(project / "shed")}), bash("pwd")))],
        [("command", "/plan"), ("say", "think"), ("command", "/plan off")],
        [
            ("command", "/permission read-only"),
            ("say", do(("write", {"file_path": "n", "content": "n"}))),
        ],
        [("command", "/permission workspace-write"), ("say", do(bash("echo x >> made; cat made")))],
        [("say", "long" + " word" * 2000), ("command", "/compact")],
        [("goal", do(("create_goal", {"objective": "paint", "max_goal_rounds": 2})))],
        [("say", do(read(paths[0]))), ("branch", do(edit(paths[0]), ("job_list", {})))],
    ]
    chance.shuffle(kinds)
    steps = []
    for number, kind in enumerate(kinds):
        steps.append(("say", do(read(chance.choice(paths)))))
        steps += kind
        steps.append(("say", do(edit(chance.choice(paths), f"line {number}"))))
    return steps


class Web:
    def __init__(self, world, dsh):
        self.world, self.dsh, self.id = world, dsh, dsh.create()

    def say(self, text):
        self.dsh.submit(self.id, text)

    def command(self, line):
        self.dsh.command(self.id, line)

    def branch(self, text):
        # Just before the last prompt was queued.
        request = {"sessionId": self.id, "atSeq": self.world.session(self.id).turns[-1].seq - 2}
        self.id = self.dsh.call("session/fork", request=request)["sessionId"]
        self.say(text)


class Ours:
    def __init__(self, world):
        self.world, self.id = world, None

    def say(self, text):
        command = ["send", self.id] if self.id else ["new"]
        self.id = self.world.cli(*command, "--text", text)["session"]

    command = say

    def branch(self, text):
        self.id = self.world.cli("branch", self.id, "--turn", "last", "--text", text)["session"]


def play(world, person, steps):
    turns = 0

    def reached():
        with contextlib.suppress(StopIteration):
            world.log(person.id)
            last = world.session(person.id).turns[-1:]
            return last and last[0].number == turns and last[0].outcome == "completed"

    for kind, text in steps:
        if kind == "command":
            person.command(text)
            continue
        if kind == "branch":
            person.branch(text)
        else:
            person.say(do(job(text)) if kind == "job" else text)
            turns += 3 if kind == "goal" else 1
        world.until(reached)
        if kind == "job":
            # Its notice starts a turn.
            (world.project / "gate").touch()
            turns += 1
            world.until(reached)


@contextlib.contextmanager
def fresh(root):
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir()
    with contextlib.closing(World(root)) as world:
        (world.project / "shed").mkdir()
        for name in FILES:
            (world.project / name).write_text("end\n")
        yield world


def files(world):
    return {path: path.read_bytes() for path in world.project.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_conversation_is_the_same_as_in_dsh_web(tmp_path, seed):
    root = tmp_path / "world"
    steps = conversation(seed, root / "project")
    with fresh(root) as world, world.stock() as dsh:
        play(world, Web(world, dsh), steps)
        theirs, their_files = list(map(comparable, world.requests)), files(world)
    with fresh(root) as world:
        play(world, person := Ours(world), steps)
        assert len(world.requests) == len(theirs) > len(steps)
        for request, wanted in zip(world.requests, theirs, strict=True):
            assert comparable(request) == wanted
        assert files(world) == their_files
        assert (
            "line"
            in (world.project / FILES[0]).read_text() + (world.project / FILES[1]).read_text()
        )
        world.resume(person.id)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "connected"), [(4, False), (5, True)])
def test_a_truncation_is_the_same_as_a_branch(tmp_path, seed, connected):
    root = tmp_path / "world"
    # Unlike a branch, a truncation keeps a summary, and the jobs of the turns that stay.
    steps = [step for step in conversation(seed, root / "project") if step[1] != "/compact"]
    steps = [step for step in steps if step[0] != "branch"]
    look = do(
        ("working_directory", {}),
        *(edit(root / "project" / name) for name in FILES),
        ("get_goal", {}),
        bash("pwd; touch probe && rm probe"),
    )
    with fresh(root) as world, world.stock() if connected else contextlib.nullcontext():
        if connected:
            world.cli("connect")
        play(world, person := Ours(world), steps)
        world.at_rest()
        numbers = [turn.number for turn in world.session(person.id).turns if turn.prompts]
        for number in numbers[::-3]:
            runs = []
            for action in (["branch"], ["truncate", "--yes"]):
                world.requests.clear()
                world.cli(*action, person.id, "--turn", number, "--text", look)
                runs.append(list(map(comparable, world.requests)))
            assert len(runs[0]) == 6
            for branched, truncated in zip(*runs, strict=True):
                assert truncated == branched
    with contextlib.closing(World(root)) as world:
        world.resume(person.id)
