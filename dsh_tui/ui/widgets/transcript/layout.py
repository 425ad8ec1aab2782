"""A turn as a list of pieces."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct, field

from dsh_tui import codec
from dsh_tui.actions.rewrite import Overlays, effect_of, effect_text
from dsh_tui.host.protocol import Stream
from dsh_tui.i18n import N_, tr, worded
from dsh_tui.log.events import Fault, Message
from dsh_tui.model.calls import tools
from dsh_tui.model.calls.diffs import diff_lines
from dsh_tui.model.files.overview import Tally
from dsh_tui.model.listing import Summary
from dsh_tui.model.origins import OURS, Origin
from dsh_tui.model.session import OPEN, Turn
from dsh_tui.model.transcript import (
    Detail,
    Injected,
    Notice,
    Part,
    Prompt,
    Reasoning,
    Reply,
    ToolCall,
    Transcript,
    is_in,
)
from dsh_tui.text import count, escape_controls, one_line, short_id
from dsh_tui.ui import keymap
from dsh_tui.ui.widgets.transcript.calls import call_pieces
from dsh_tui.ui.widgets.transcript.files import file_pieces
from dsh_tui.ui.widgets.transcript.folds import INSIDE, Folds
from dsh_tui.ui.widgets.transcript.view import Growing, Piece, row, text_pieces
from dsh_tui.views.wording import attachment_name, fault_text

_PROMPT_LINES = 4
_ROOMY = 20
_CARD = ("┃ ", "warning")
_EVENT_HEAD = re.compile(
    r'\{"type": ?"([^"]*)", ?"seq0?": ?(\d+), ?"time0?": ?\d+, ?(?:"data": ?)?'
)
_ORIGINS = {
    "edit": N_("Edited"),
    "retry": N_("Retried"),
    "regenerate": N_("Regenerated"),
    "replay": N_("Replayed from here"),
    "reply-edit": N_("Reply written by hand"),
    "cut": N_("Rerun in place"),
    "revive": N_("Revived"),
    "rescue": N_("Rescued"),
    "side": N_("A side conversation"),
    "fork": N_("Forked"),
}


class TurnDisplay(Struct, frozen=True):
    """A turn, and all that bears on how it looks."""

    turn: Turn
    body: Transcript
    overlays: Overlays = field(default_factory=Overlays)
    running: bool = False
    stream: Stream | None = None
    queued: Sequence[Message] = ()
    """The prompts that wait behind a running turn."""
    detail: Detail = "all"
    needle: str = ""
    """Text that was searched for, in lower case. What holds it is not folded away."""
    in_tools: bool = False
    """Whether tool calls were searched too."""
    editing: str = ""
    """The message whose text is in the editor."""
    origin: Origin | None = None
    subagents: Sequence[Summary] = ()
    """Those of the whole conversation."""
    raw: Sequence[bytes | Fault] | None = None
    """The turn's lines, if they are to be shown in place of what they mean."""
    tally: Tally = field(default_factory=Tally)

    def subagents_of(self, call: ToolCall) -> list[Summary]:
        """Format 0 does not log which call started a subagent, but the times tell."""
        if call.child:
            return [each for each in self.subagents if each.id == call.child]
        if call.name not in tools.DELEGATES:
            return []
        return [each for each in self.subagents if call.started <= each.created <= call.ended]


def _speaker(name: str, role: str, note: str, tone: str = "muted", message: str = "") -> Piece:
    return row((name, role), (note and f" · {note}", tone), message=message, spaced=True)


class Layout:
    """Turns one `TurnDisplay` into pieces. `toggled` names the folds that were changed."""

    def __init__(self, what: TurnDisplay, toggled: set[str], width: int, height: int) -> None:
        self._what = what
        self._folds = Folds(toggled, what.needle)
        self._edited = next((each for each in what.body.replies if each.id == what.editing), None)
        self._width = max(width, 10)
        self._height = height
        self._stream = Growing()

    def pieces(self) -> list[Piece]:
        """Call this again when the stream has grown. All else is laid out once."""
        what, pieces = self._what, self._logged
        if what.raw is not None or self._edited:
            return pieces
        pieces = [*pieces, *self._unfinished()]
        for message in what.queued if what.running else ():
            pieces.append(_speaker(tr("You"), "user", tr("waiting for DSH")))
            pieces += text_pieces(Piece("prose", style="muted"), one_line(message.text, 400))
        injected = [part for part in what.body.parts if isinstance(part, Injected)]
        if injected and not what.running and what.detail == "all":
            pieces += self._context(injected)
        # A blank line sets each speaker apart, but none stands at the top.
        return [pieces[0]._replace(spaced=False), *pieces[1:]] if pieces else []

    @cached_property
    def _logged(self) -> list[Piece]:
        what = self._what
        parts = what.body.parts
        if what.raw is not None:
            return [piece for n, raw in enumerate(what.raw) for piece in self._raw(raw, f"raw{n}")]
        if self._edited:
            heading = row((tr("Original reply"), "assistant"))
            return [heading, *text_pieces(Piece("markdown"), self._edited.text)]
        pieces = list(self._origin(what.origin)) if what.origin and not what.editing else []
        if what.detail == "all" and not (what.running or what.editing):
            pieces += file_pieces(what.tally, self._folds)
        work = self._crowding_work()
        first_work = min(work, default=-1)
        for index, part in enumerate(parts):
            if not is_in(what.detail, part):
                continue
            if index == first_work:
                pieces.append(self._work_line([parts[each] for each in work]))
            if index not in work or "work" in self._folds.toggled:
                added = [piece._replace(part=index) for piece in self._part(part, str(index))]
                # Where there is room, work stands apart from the words before it.
                if added and pieces and pieces[-1].message and self._height > _ROOMY:
                    added[0] = added[0]._replace(spaced=True)
                pieces += added
        return pieces

    def _rows(self, text: str) -> int:
        return text.count("\n") + len(text.encode("utf-8", "replace")) // self._width + 1

    def _crowding_work(self) -> set[int]:
        """Return the steps to fold into one row, if they would push the reply out of view."""
        what, parts = self._what, self._what.body.parts
        if what.running or not what.body.calls or what.detail != "all":
            return set()
        last = max(n for n, part in enumerate(parts) if isinstance(part, Reply | ToolCall))
        work, rows = set(), 2 * bool(what.tally.files)
        for index, part in enumerate(parts[:last]):
            if isinstance(part, Prompt):
                rows += 2 + min(_PROMPT_LINES + 1, self._rows(part.message.text))
            elif isinstance(part, Reply):
                rows += 2 + self._rows(part.text)
                work |= set() if part.id in what.overlays.rewrites else {index}
            elif isinstance(part, ToolCall) and what.subagents_of(part):
                rows += 2
            elif isinstance(part, Reasoning | ToolCall):
                rows += 5 if isinstance(part, ToolCall) and part.failed else 1
                work.add(index)
        work = {index for index in work if not self._was_found(parts[index])}
        return work if rows > self._height - 5 and len(work) > 1 else set()

    def _was_found(self, part: Part) -> bool:
        if isinstance(part, ToolCall) and self._what.needle and self._what.in_tools:
            output = part.result.text if part.result else ""
            return self._folds.holds(part.name, tools.spelled_out(part.arguments), output)
        return isinstance(part, Reply) and self._folds.holds(part.text)

    def _work_line(self, work: list[Part]) -> Piece:
        calls = [part for part in work if isinstance(part, ToolCall)]
        failed = sum(call.failed for call in calls)
        return row(
            self._folds.mark("work")[0],
            (count(len(calls), "tool call") if calls else tr("Earlier steps"), "bold"),
            (" · " + tr("{failed} failed", failed=failed) if failed else "", "error"),
            (f"  {', '.join(dict.fromkeys(one_line(call.name) for call in calls))}", "muted"),
            fold="work",
            spaced=True,
        )

    def _origin(self, origin: Origin) -> Iterator[Piece]:
        name = (tr(_ORIGINS.get(origin.kind, origin.kind)), "muted")
        by = " " + tr("by {by}", by=origin.by) if origin.by not in (None, OURS) else ""
        if origin.before is None or origin.before == origin.after:
            yield row(name, (by, "muted"))
            return
        mark, is_open = self._folds.mark("origin")
        was = "" if is_open else tr(", was: {text}", text=one_line(origin.before))
        yield row(mark, name, (by + was, "muted"), fold="origin")
        if is_open:
            like = Piece("diff", margin=INSIDE, fold="origin")
            yield from text_pieces(like, "\n".join(diff_lines(origin.before, origin.after or "")))

    def _raw(self, line: bytes | Fault, fold: str) -> Iterator[Piece]:
        if isinstance(line, Fault):
            yield Piece("prose", escape_controls(fault_text(line)), style="error")
            return
        mark, is_open = self._folds.mark(fold)
        start = line[:400].decode(errors="replace")
        head = _EVENT_HEAD.match(start)
        name = f"{head[2]} {head[1]}" if head else ""
        rest = start[head.end() :].removesuffix("}") if head else start
        yield row(mark, (name, "bold"), ("" if is_open else f" {rest}", "muted"), fold=fold)
        if is_open:
            with contextlib.suppress(ValueError):
                line = codec.encode(codec.decode(line, object), indent=2)
            like = Piece("code", style="json", margin=INSIDE, fold=fold)
            yield from text_pieces(like, line.decode(errors="replace"))

    def _part(self, part: Part, fold: str) -> Iterator[Piece]:
        match part:
            case Prompt() if part.message.id != self._what.editing:
                yield from self._prompt(part, fold)
            case Reasoning(text):
                yield from self._folds.folded(fold, tr("Thinking"), text, one_line(text))
            case Reply():
                yield from self._reply(part, fold)
            case ToolCall():
                found, running = self._was_found(part), self._what.running
                yield from call_pieces(part, self._folds, fold, found, running)
                for child in self._what.subagents_of(part):
                    name = ("  ↳ " + tr("subagent {id}", id=short_id(child.id)), "accent")
                    hint = ("  " + tr("{key} opens it", key=keymap.of("subagent")), "muted")
                    yield row(name, hint)._replace(subagent=child.id)
            case Notice(_, text, detail) if detail:
                yield from self._folds.folded(fold, worded(text), detail, "")
            case Notice(level, text):
                style = "muted" if level == "info" else level
                yield from text_pieces(Piece("prose", style=style), worded(text))

    def _prompt(self, prompt: Prompt, fold: str) -> Iterator[Piece]:
        message = prompt.message
        steering = tr("steering") if prompt.steering else ""
        yield _speaker(tr("You"), "user", steering, message=message.id)
        text, limit = message.paragraphs.strip("\n"), max(_PROMPT_LINES, self._height // 3)
        like = Piece("prose", message=message.id)
        if self._rows(text) > 2 * limit:
            mark, is_open = self._folds.mark(fold, self._folds.holds(text))
            like = like._replace(fold=fold)
            start = "\n".join(text[: limit * self._width // 2].split("\n")[:limit])
            yield from text_pieces(like, text if is_open else start + " …")
            size = tr("The whole prompt: {characters}", characters=count(len(text), "character"))
            yield row(mark, (size, "muted"), fold=fold, message=message.id)
        elif text:
            yield from text_pieces(like, text)
        for block in message.attachments:
            yield row((f"+ {one_line(attachment_name(block))}", "accent"), message=message.id)

    def _reply(self, reply: Reply, fold: str) -> Iterator[Piece]:
        overlays = self._what.overlays
        rewrite, note = overlays.rewrites.get(reply.id), ""
        if rewrite:
            note = tr("rewritten") if rewrite.applied else tr("annotated")
            note += " " + tr("by {by}", by=rewrite.by) if rewrite.by else ""
        yield _speaker(tr("Assistant"), "assistant", note, "warning", reply.id)
        if rewrite is None or not overlays.card:
            text = rewrite.text if rewrite and rewrite.applied else reply.text
            yield from text_pieces(Piece("markdown", message=reply.id), text)
            return
        state = next(said.state for said in self._what.turn.replies if said.id == reply.id)
        card = Piece("markdown", margin=_CARD, message=reply.id)
        yield from text_pieces(card, rewrite.text)
        only_in_original = self._folds.holds(reply.text) and not self._folds.holds(rewrite.text)
        mark, is_open = self._folds.mark(fold, only_in_original)
        about = "  " + tr("{key} restores it", key=keymap.of("restore"))
        about += "" if is_open else f" · {one_line(reply.text)}"
        spans = (mark, (tr("Original"), "bold"), (about, "muted"))
        yield card._replace(kind="line", spans=spans, fold=fold, spaced=True)
        if is_open:
            yield from text_pieces(card._replace(margin=("┃   ", "warning"), fold=fold), reply.text)
        effect = effect_of(rewrite, state, overlays.connected)
        text = effect_text(effect)
        if effect == "not-connected":
            text += " " + tr("{key} connects it.", key=keymap.of("connect"))
        yield card._replace(kind="prose", style="muted", text=text)

    def _unfinished(self) -> Iterator[Piece]:
        what, stream = self._what, self._what.stream
        if what.turn.outcome != OPEN:
            return
        if not what.running:
            died = tr("This turn has no end: its DSH may have died.")
            yield Piece("prose", died, style="warning")
        elif stream and stream.turn == what.turn.number and stream.step > what.body.settled_step:
            if stream.reasoning:
                latest = " ".join(stream.reasoning[-(self._width - 14) // 2 :].split())
                about = one_line(stream.reasoning) if stream.text else f"…{latest}"
                yield from self._folds.folded("live", tr("Thinking"), stream.reasoning, about)
            if stream.text:
                yield _speaker(tr("Assistant"), "assistant", tr("writing"), "accent")
                yield from self._stream.pieces(stream.text)
            elif not stream.reasoning:
                yield row((tr("Waiting for the model…"), "muted"), spaced=True)
        elif not what.body.settled_step:
            yield row((tr("Waiting for the model…"), "muted"), spaced=True)

    def _context(self, injected: list[Injected]) -> Iterator[Piece]:
        origins = ", ".join(dict.fromkeys(one_line(worded(part.origin)) for part in injected))
        text = "\n\n".join(f"[{worded(part.origin)}]\n{part.text}" for part in injected)
        first, *rest = self._folds.folded("context", tr("Added by DSH"), text, origins)
        yield from (first._replace(spaced=True), *rest)
