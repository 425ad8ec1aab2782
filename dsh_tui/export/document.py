"""What a document holds and in which order, whatever its format."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsh_tui.i18n import N_, tr, worded
from dsh_tui.model.calls import tools
from dsh_tui.model.calls.diffs import overwritten
from dsh_tui.model.files.diffs import FileChange, Sides
from dsh_tui.model.lanes import Row, lay_out
from dsh_tui.model.session import OPEN, Session, Turn
from dsh_tui.model.transcript import Notice, Prompt, Reasoning, Reply, ToolCall, Transcript
from dsh_tui.model.tree import Node, Tree, ancestry
from dsh_tui.progress import tracked
from dsh_tui.text import count, dotted, one_line, short_id
from dsh_tui.views import wording
from dsh_tui.views.changes import nothing, total
from dsh_tui.views.wording import attachment_name

Reader = Callable[[str, list[Turn]], Iterable[tuple[Turn, Transcript]]]
"""Reads some turns of the session with an id."""

_LEVELS = {"info": N_("Note"), "warning": N_("Warning"), "error": N_("Error")}


class Choice(NamedTuple):
    """The place of an alternative at its fork. All count from 1."""

    fork: int
    number: int
    among: int
    chosen: bool
    """Whether it is the one to show first."""


class DocumentTurn(NamedTuple):
    """A turn, or with none the end of a session that has no turn of its own."""

    row: Row
    session: Session
    """The session whose copy of the turn this is."""
    read: tuple[Turn, Transcript] | None
    choice: Choice | None


class Card(NamedTuple):
    """One thing that was said or done. Its texts are as logged, and not yet safe."""

    kind: Literal["prompt", "reply", "rewrite", "original", "thinking", "tool", "failure", "notice"]
    label: str
    about: str = ""
    texts: tuple[str, ...] = ()


class FinalDiff(NamedTuple):
    """What a branch did to the files, from before its first turn to its end."""

    files: list[FileChange]
    read: Callable[[list[FileChange]], Iterator[tuple[FileChange, list[Sides]]]]
    complete: bool
    gaps: list[str]

    @property
    def about(self) -> list[str]:
        return [total(self.files) if self.files else nothing(bool(self.gaps)), *self.gaps]

    def each(self) -> Iterator[tuple[FileChange, list[Sides]]]:
        return self.read(self.files)


@dataclass(frozen=True)
class Document:
    session: Session
    tree: Tree
    entries: list[DocumentTurn]
    """Parents first. At a fork, each alternative is followed by all that continues it."""
    rewrites: Mapping[str, Mapping[str, str]]
    """Those in force, by session."""
    diff: FinalDiff | None = None

    @property
    def diff_title(self) -> str:
        if len(self.tree.sessions) > 1:
            return tr("Final diff of {name}", name=_name(self.session))
        return tr("Final diff")

    @property
    def about(self) -> str:
        turns = count(sum(entry.read is not None for entry in self.entries), "turn")
        sessions = len(self.tree.sessions)
        several = sessions > 1 and tr("{sessions:,} sessions", sessions=sessions)
        return dotted(turns, several, self.session.id)

    @property
    def problems(self) -> list[str]:
        sessions = self.tree.sessions.values()
        return [wording.fault_row(self.tree, s.id, fault) for s in sessions for fault in s.damage]

    def written(self) -> Iterator[DocumentTurn]:
        """Yield the entries to what writes them, which may take a while."""
        return tracked(N_("Exporting…"), self.entries)

    def ending(self, entry: DocumentTurn) -> str:
        """Say which session ends with an entry, if there are several to tell apart."""
        ends = entry.row.node.ends
        return tr("End of {name}", name=_name(ends)) if ends and len(self.tree.sessions) > 1 else ""

    def cards(self, entry: DocumentTurn) -> Iterator[Card]:
        """Yield a turn as a reader wants it, which is without the context that DSH injected."""
        for part in entry.read[1].parts if entry.read else ():
            match part:
                case Prompt(message, steering):
                    names = ", ".join(map(attachment_name, message.attachments))
                    label = tr("You (steering)") if steering else tr("You")
                    yield Card("prompt", label, names and f"+ {names}", (message.paragraphs,))
                case Reasoning(text):
                    yield Card("thinking", tr("Thinking"), texts=(text,))
                case Reply():
                    yield from self._reply(entry, part)
                case ToolCall():
                    yield _call(part)
                case Notice(level, text, detail):
                    label, said = tr(_LEVELS[level]), worded(text)
                    yield Card("failure" if level == "error" else "notice", label, said, (detail,))

    def _reply(self, entry: DocumentTurn, reply: Reply) -> Iterator[Card]:
        """A rewrite belongs to a session, so a shared reply may read differently in each."""
        readers: dict[str | None, list[str]] = {}
        for session_id in dict.fromkeys([entry.session.id, *entry.row.node.copies]):
            text = self.rewrites[session_id].get(reply.id)
            readers.setdefault(text, []).append(_name(self.tree.sessions[session_id]))
        for text, names in readers.items():
            where = tr("in {names}", names=", ".join(names)) if len(readers) > 1 else ""
            if text is None:
                yield Card("reply", tr("Assistant"), where, (reply.text,))
            else:
                yield Card("rewrite", tr("Assistant (rewritten)"), where, (text,))
        if None not in readers:
            yield Card("original", tr("Original reply"), texts=(reply.text,))


def _name(session: Session) -> str:
    return f"{one_line(session.label, 40)} ({short_id(session.id)})"


def _call(call: ToolCall) -> Card:
    result = call.result
    attached = (f"+ {attachment_name(block)}" for block in (result.attachments if result else ()))
    output = "\n".join([result.text, *attached]) if result else ""
    outcome = wording.call_failure(call) if result else " " + tr("(no result)")
    return Card(
        "failure" if call.failed else "tool",
        call.name + outcome,
        one_line(tools.main_argument(tools.arguments_of(call.arguments))),
        (tools.spelled_out(call.arguments), overwritten(call), output),
    )


def facts(turn: Turn) -> str:
    return wording.facts(turn, turn.outcome == OPEN and tr("not ended"))


def compose(
    tree: Tree,
    session: Session,
    end: Node,
    whole: bool,
    read: Reader,
    rewrites: Mapping[str, Mapping[str, str]],
) -> Document:
    """Return the way to `end`, or with `whole` all of the tree, opened on that way."""
    way = list(ancestry(end))[::-1]
    if whole:
        rows = [row for row in lay_out(tree) if not row.fault]
    else:
        rows = [Row(node, 0, False) for node in way if node.copies]
    owners = {row.node: tree.session_at(row.node, session.id) for row in rows}
    wanted: dict[str, list[Turn]] = {}
    for node, owner in owners.items():
        if node.copies:
            wanted.setdefault(owner.id, []).append(node.copies[owner.id])
    bodies = {
        tree.node_of(turn): (turn, body)
        for session_id, turns in wanted.items()
        for turn, body in read(session_id, sorted(turns, key=lambda turn: turn.index))
    }
    choices = _choices(rows, way)
    entries = [
        DocumentTurn(r, owners[r.node], bodies.get(r.node), choices.get(r.node)) for r in rows
    ]
    return Document(session, tree, entries, rewrites)


def _choices(rows: list[Row], way: list[Node]) -> dict[Node, Choice]:
    among = Counter(row.node.parent for row in rows)
    forks: dict[Node | None, list[Node]] = {}
    for row in rows:
        if among[row.node.parent] > 1:
            forks.setdefault(row.node.parent, []).append(row.node)
    taken = {node.parent: node for node in way}
    return {
        node: Choice(fork, number, len(nodes), node is taken.get(parent, nodes[-1]))
        for fork, (parent, nodes) in enumerate(forks.items(), 1)
        for number, node in enumerate(nodes, 1)
    }
