"""Folding events into a `Session`, keeping no message's body."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from copy import copy
from sys import intern

from msgspec.structs import replace

from dsh_tui.i18n import N_, lazy
from dsh_tui.log.events import HEADER, Data, Event, Fault, Header, Item, Message, Reason, Route
from dsh_tui.log.frames import Position
from dsh_tui.log.parsing import MAX_FAULTS
from dsh_tui.log.vocabulary import LATER, MOVES
from dsh_tui.model import goals
from dsh_tui.model.calls import tools
from dsh_tui.model.calls.changes import Changes
from dsh_tui.model.grammar import HARMLESS, Grammar, check_replacement
from dsh_tui.model.origins import VERSION_EVENTS, origin_in, source_in
from dsh_tui.model.session import OPEN, PREVIEW, Cut, MessageRef, Session, State, Turn, last_kept
from dsh_tui.model.surface import Surface, change_of
from dsh_tui.text import one_line

_RECENT = 50
_ALIKE = 5  # A plugin that logs one wrong event logs many, and a few say it all.


def _portable(message_id: str) -> str:
    """Return an id, unless DSH invents it for each copy of the message."""
    return "" if message_id.startswith("legacy-message:") else message_id


class Outliner:
    """Takes a log's items in order, in batches of any size."""

    def __init__(self, header: Header, from_start: bool = True) -> None:
        self.header = header
        self._from_start = from_start
        self._turns: list[Turn] = []
        self._turn = self._preamble = Turn(0, -1, 0, Position(), 0)
        self._grammar = Grammar(header.version)
        self._surface = Surface()
        self._system = -1
        self._highest = 0
        self._keys: set[str] | None = None
        """Those of all turns, from when a turn's number first failed to rise."""
        self._frame = (-1, 0)
        """The offset of the latest batch, and the first turn with lines from there."""
        self._later = False
        self._goal_command = -1
        """The seq of the latest `/goal`."""
        self._goal = ""
        """The command by which a person has set an objective that has had no round yet."""
        self._moves: list[tuple[int, str]] = []
        self._queues: dict[str, list[Message]] = {}
        self._watched: dict[str, str] = {}
        """The tool of each call whose output may tell of a failure."""
        self._changes: Changes | None = None
        self._replies: list[MessageRef] = []
        self._cuts: list[Cut] = []
        self._faults: list[Fault] = []
        self._version: Event | None = None
        self._title: str | None = None
        self._route: Route | None = None
        self._inherited = header.seed_length
        self._reshaped = -1
        self._step = 0
        self._updated = header.created_at
        self._kin = {f"session:{header.id}"}
        if header.parent_session:
            self._kin.add(f"session:{header.parent_session}")

    @property
    def knows_kin(self) -> bool:
        """Whether enough was read to tell which conversation the session belongs to."""
        return bool(self._turns and (self._turns[0].key or len(self._turns) > 1))

    @property
    def given_up(self) -> bool:
        return len(self._faults) > MAX_FAULTS

    def session(self) -> Session:
        header, inherited, version = self.header, self._inherited or 0, self._version
        queued = [message for queue in self._queues.values() for message in queue]
        # A child inherits its ancestors' version events along with the rest.
        owner = version and version.data.session_id
        own = version and (owner == header.id if owner else version.seq >= inherited)
        return Session(
            header=header,
            turns=tuple(self._turns),
            preamble=self._preamble,
            origin=origin_in(version) if version and own else None,
            title=self._title,
            inherited=inherited,
            # A subagent may start from a copy of its parent, but is no branch of it.
            kin=frozenset({f"session:{header.id}"} if header.subagent else self._kin),
            cuts=tuple(self._cuts),
            reshaped=self._reshaped,
            queued=tuple(message for message in queued if message.from_person),
            route=self._route,
            later=self._later,
            updated=self._updated,
            faults=tuple(self._faults),
            moves=tuple(self._moves),
        )

    def feed(self, items: Sequence[Item], at: Position) -> None:
        """Take the items that start at `at`."""
        if self.given_up:
            return
        # Sessions that were handed out keep the turn as it was.
        self._turn = copy(self._turn)
        if self._turns:
            self._turns[-1] = self._turn
        else:
            self._preamble = self._turn
        if at.offset != self._frame[0]:
            self._frame = at.offset, max(0, len(self._turns) - (self._turn.outcome == OPEN))
        grammar = self._grammar
        for line, event in enumerate(items):
            if isinstance(event, Fault):
                if self.given_up:
                    break
                self._fault(event)
                grammar.lose_track()
            elif event is not HEADER:
                if (fault := grammar.check(event)) and not self.given_up:
                    self._fault(fault)
                if event.type == "turn/start":
                    self._start_turn(event, at, line)
                elif grammar.lost and self._is_of_another_turn(event):
                    self._start_turn(event, at, line)
                    self._turn.broken = True
                if handler := _HANDLERS.get(event.type):
                    handler(self, event)
                if event.surface_op is not None:
                    self._message(event)
                self._turn.last_time = event.time
            self._turn.length += 1
        self._catch_up()
        self._updated = max(self._updated, self._turn.last_time)

    def _fault(self, fault: Fault) -> None:
        if not self._from_start:
            return
        turn = self._turn
        if fault.taints_frame:
            # Any line of that frame may be the altered one.
            for index in range(self._frame[1], len(self._turns) - 1):
                self._turns[index] = replace(self._turns[index], broken=True)
            turn.broken = True
            fault = replace(fault, note=lazy("Earlier turns in it may be altered."))
        turn.broken |= turn.outcome == OPEN and fault.code not in HARMLESS
        if fault.code in HARMLESS and sum(f.code == fault.code for f in self._faults) >= _ALIKE:
            return
        if len(self._faults) == MAX_FAULTS:
            why = lazy("After {max_faults} faults the rest was not read.", max_faults=MAX_FAULTS)
            fault = Fault("too-damaged", why)
        if self._turns:
            where = N_("In turn {number}:") if turn.outcome == OPEN else N_("After turn {number}:")
            fault = replace(fault, place=lazy(where, number=turn.number))
        self._faults.append(fault)
        if fault.is_damage:
            turn.faults += (fault,)

    def _is_of_another_turn(self, event: Event) -> bool:
        """Tell that a turn has started although its start was lost."""
        if event.surface_op != "append" and event.type != "step/start":
            return False
        number, turn = event.data.turn, self._turn
        return not self._turns or turn.outcome != OPEN or number not in (None, turn.number)

    def _start_turn(self, event: Event, at: Position, line: int) -> None:
        self._catch_up()
        before = self._turn
        if before.outcome == OPEN and self._turns:
            before.outcome = "interrupted"
        before.pack()
        number = event.data.turn or before.number + 1
        self._turn = Turn(number, event.seq, event.time, at, line, before.index + before.length)
        self._turn.route = self._route
        self._turn.parent = last_kept(self._turns, len(self._turns) - 1)
        self._turns.append(self._turn)
        self._step, self._changes = 0, None

    def _is_repeat(self, message_id: str) -> bool:
        """Tell a frame that was written twice from a turn that has lost its start."""
        recent = self._turns[-_RECENT:-1]
        ids = [said.id for turn in recent for said in (*turn.prompts, *turn.replies)]
        return message_id in ids or any(message_id == turn.first_reply for turn in recent)

    def _name_turn(self, first_id: str) -> None:
        """A prompt's id alone will not do: some forks run an inherited prompt again, later."""
        turn = self._turn
        if not self._turns:
            return
        key = f"{turn.number}-{turn.time:.0f}-{_portable(first_id)}"
        if self._keys is None and turn.number <= self._highest:
            self._keys = {each.key for each in self._turns}
        self._highest = max(self._highest, turn.number)
        turn.hidden = self._keys is not None and key in self._keys and key != turn.key
        if self._keys is not None:
            self._keys.add(key)
        turn.key = "" if turn.hidden else key
        if len(self._turns) == 1 and first_id:
            self._kin.add(f"turn:{key}")

    def _message(self, event: Event) -> None:
        if event.replaces:
            self._replace(event)
            return
        self._surface.seqs.append(event.seq)
        turn = self._turn
        if event.type == "system/message" and len(self._surface.seqs) == 1:
            self._system = event.seq
        if event.type == "tool/result":
            result = event.message
            name = self._watched.get(result.tool_call_id)
            if result.is_error or (name and tools.fell_short(name, result.text)):
                turn.failed_tools += 1
            if self._changes:
                self._changes.result(result.tool_call_id, result, event.data)
            return
        if event.type not in ("user/message", "assistant/message"):
            return
        message = event.message
        text = message.text
        if turn.lead < 0:
            turn.hidden = turn.broken and self._is_repeat(message.id)
            if not turn.hidden:
                self._name_turn(message.id)
            turn.lead = event.seq
            turn.preview = one_line(text, PREVIEW)
        if event.type == "assistant/message":
            turn.first_reply = turn.first_reply or _portable(message.id)
            if event.data.usage:
                turn.tokens += event.data.usage.total
            if text and not text.isspace():
                self._replies.append(MessageRef(message.id, event.seq, self._step))
        elif message.from_person or (self._goal and goals.is_round(message)):
            command = ""
            if not message.from_person:
                command, self._goal = self._goal, ""
            attached = [block.type for block in message.attachments]
            if not turn.prompts:
                turn.lead, turn.state = event.seq, "active"
                turn.preview = one_line(command or text, PREVIEW)
            said = MessageRef(message.id, event.seq, self._step, command=command)
            turn.spoken = (*turn.prompts, said), turn.replies
            turn.images += attached.count("image")
            turn.attachments += len(attached)
        elif not turn.prompts:
            if message.origin == "retry":
                turn.preview = lazy("Retry of the failed turn")
            elif round_name := goals.round_name(text, PREVIEW):
                turn.preview = round_name

    def _replace(self, event: Event) -> None:
        removed = self._surface.replace(event)
        # After damage, a replacement that no longer fits is no fault of its own.
        sound = all(fault.code in HARMLESS for fault in self._faults)
        if sound and (fault := check_replacement(event, removed, self._system)):
            self._fault(fault)
        if not removed:
            return
        if self._system in removed:
            self._system = event.seq
        change = change_of(event)
        if change in ("summary", "prune"):
            self._reshaped = event.seq
        if change == "summary":
            self._drop(removed, "compacted", event.seq)
        elif change == "cut":
            numbers = self._drop(removed, "cut", event.seq)
            index = len(self._turns) - 1
            since = max(0, self._turn_with(min(removed)))
            cut = Cut(event.message.id, event.seq, self._step, index, removed[0], numbers, since)
            self._cuts.append(cut)
            if not self._turn.prompts and self._turn.outcome == OPEN:
                self._turn.parent = last_kept(self._turns, self._turn.parent)
                self._turn.hidden = not self._turn.key

    def _turn_with(self, seq: int) -> int:
        return bisect_right(self._turns, seq, key=lambda turn: turn.seq) - 1

    def _drop(self, removed: Sequence[int], state: State, seq: int) -> tuple[int, ...]:
        """Mark messages as gone from the context, and return the turns that went with them."""
        gone, turns = set(removed), self._turns
        self._catch_up()

        def mark(refs: tuple[MessageRef, ...]) -> tuple[MessageRef, ...]:
            return tuple(replace(r, state=state, gone_at=seq) if r.seq in gone else r for r in refs)

        touched = set(map(self._turn_with, gone)) - {-1}
        # A turn that ended before its prompt was logged has no message, and goes with the rest.
        later = range(min(touched, default=len(turns)), len(turns)) if state == "cut" else ()
        empty = {n for n in later if turns[n].key and turns[n].lead < 0 and turns[n].gone_at < 0}
        numbers = []
        for index in sorted(touched | empty):
            turn = turns[index] = copy(turns[index])
            turn.spoken = mark(turn.prompts), mark(turn.replies)
            turn.pack()
            if turn.lead in gone or (index in empty and turn.seq > removed[0]):
                turn.state, turn.gone_at = state, seq
                numbers.append(turn.number)
        if turns:
            self._turn = turns[-1]
        return tuple(numbers)

    def _catch_up(self) -> None:
        """Give the turn what has gathered. One by one, each would copy all before it."""
        turn = self._turn
        if self._replies:
            turn.spoken = turn.prompts, (*turn.replies, *self._replies)
        if self._changes:
            self._changes.give_to(turn)
        self._replies = []

    def _on_step(self, event: Event) -> None:
        self._step = event.data.step or 0
        self._watched.clear()

    def _on_turn_end(self, event: Event) -> None:
        turn, reason = self._turn, event.data.reason
        if isinstance(reason, Reason):
            turn.outcome, turn.failure = intern(reason.kind), reason.error
        else:
            turn.outcome = reason or "completed"
        turn.ended = event.time
        if not turn.key and not turn.hidden:
            self._name_turn("")

    def _on_call(self, event: Event) -> None:
        data = event.data
        self._turn.tools += 1
        self._turn.subagents += data.name in tools.DELEGATES
        if data.name in tools.SHELLS or data.name == tools.PATCHER:
            self._watched[data.call_id] = data.name
        self._effect(data)

    def _on_scripted_call(self, event: Event) -> None:
        self._effect(event.data)
        if self._changes:
            self._changes.result(event.data.call_id, event.data, event.data)

    def _effect(self, call: Data) -> None:
        if call.name in tools.SHELLS:
            self._turn.commands += 1
        elif call.name not in tools.READERS:
            cwd = self._moves[-1][1] if self._moves else ""
            self._changes = self._changes or Changes(self.header.cwd or "")
            self._changes.call(call, "" if cwd == self.header.cwd else cwd)

    def _on_splice(self, event: Event) -> None:
        data = event.data
        queue = self._queues.setdefault(data.target, [])
        queue[data.start : data.start + data.removed_count] = data.inserted
        if not self._turns:
            # A branch of the first prompt shares no turn, but inherits that prompt in its queue.
            prompts = (new for new in data.inserted if new.from_person or goals.is_round(new))
            self._kin.update(f"prompt:{new.id}" for new in prompts)

    def _on_command(self, event: Event) -> None:
        if event.data.name == "goal":
            self._goal_command = event.seq

    def _on_goal(self, event: Event) -> None:
        if event.data.operation in ("create", "edit", "clear"):
            # The model sets goals too, but only while a turn runs, and by no command.
            idle = not self._turns or self._turn.outcome != OPEN
            by_person = idle or event.seq == self._goal_command + 1
            self._goal = goals.command_for(event) if by_person else ""

    def _on_request(self, event: Event) -> None:
        if request := event.data.header:
            route = request.config
            if request.adapter_defaults.get("reasoningEffort"):
                route = Route(route.provider, route.model)
            self._turn.route = self._route = route

    def _on_selection(self, event: Event) -> None:
        self._route = Route(event.data.provider, event.data.model, event.data.reasoning_effort)

    def _on_title(self, event: Event) -> None:
        self._title = event.data.title

    def _on_seed(self, event: Event) -> None:
        if event.data.inherited:
            self._inherited = event.seq
            if not self.header.is_seeded and self.header.created_at:
                why = lazy("The log is a fork, and its header says it is not.")
                self._fault(Fault("bad-seed", why))

    def _on_later(self, event: Event) -> None:
        self._later |= event.type in LATER and not event.ignorable

    def _on_move(self, event: Event) -> None:
        self._on_later(event)
        if event.data.cwd:
            self._moves.append((event.seq, event.data.cwd))

    def _on_version(self, event: Event) -> None:
        self._version = event
        if not self._turns and (source := source_in(event)):
            self._kin.add(f"session:{source}")


_HANDLERS: dict[str, Callable[[Outliner, Event], None]] = {
    "step/start": Outliner._on_step,
    "turn/end": Outliner._on_turn_end,
    "tool/call": Outliner._on_call,
    "tool/ptc-dispatch": Outliner._on_scripted_call,
    "tool/code-dispatch": Outliner._on_scripted_call,
    "agent/inbox/spliced": Outliner._on_splice,
    "command/run": Outliner._on_command,
    "goal/change": Outliner._on_goal,
    "request/header": Outliner._on_request,
    "model/selection": Outliner._on_selection,
    "session/title": Outliner._on_title,
    "session/end-seed": Outliner._on_seed,
    **dict.fromkeys(LATER, Outliner._on_later),
    **dict.fromkeys(MOVES, Outliner._on_move),
    **dict.fromkeys(VERSION_EVENTS, Outliner._on_version),
}
