"""The commands about which sessions there are: list, tree, versions, hide and unhide."""

from __future__ import annotations

import time
from argparse import Namespace

from dsh_tui.actions.home import Home
from dsh_tui.cli.output import emit, remark, report, say, warn
from dsh_tui.i18n import tr, worded
from dsh_tui.model.lanes import gutter, lay_out
from dsh_tui.model.listing import conversations
from dsh_tui.model.marks import Marks
from dsh_tui.model.tree import Node
from dsh_tui.model.versions import VersionPlace, came_from, start_of, versions
from dsh_tui.text import age, count, dotted, one_line, padded, short_id
from dsh_tui.views.glyphs import ASCII
from dsh_tui.views.json import summary_json, tree_json, versions_json
from dsh_tui.views.wording import fault_row, origin_word, preview, trouble_word


def list_sessions(home: Home, options: Namespace) -> None:
    flags, hidden = home.catalog.flags(), home.hidden.all()
    groups = conversations(entry.summary for entry in home.catalog.entries())
    groups.sort(key=lambda group: -group.latest.updated)
    rows = [
        (summary, group.first.id)
        for group in groups
        for summary in group.sessions
        if options.all or summary.is_listed(hidden, flags.archived)
    ]
    warn(home.catalog.caveat())
    if options.json:
        emit([summary_json(*row, flags.archived, hidden, flags.pinned) for row in rows])
        return
    if not rows:
        remark(tr("No sessions in {sessions}.", sessions=home.places.sessions))
    now = time.time() * 1000
    for summary, conversation in rows:
        words = {
            "pinned": summary.id in flags.pinned,
            "archived": summary.id in flags.archived,
            "hidden": summary.id in hidden,
            "subagent": summary.subagent,
            trouble_word(summary): trouble_word(summary),
        }
        state = "".join(f" [{tr(word)}]" for word, applies in words.items() if applies)
        say(
            f"{short_id(summary.id):<14}{padded(age(now - summary.updated), 8, right=True)}"
            f"{padded(count(summary.turns, 'turn'), 11, right=True)}  "
            f"{'' if summary.id == conversation else '└ '}"
            f"{one_line(worded(summary.name), 60)}{state}  {one_line(summary.cwd or '')}".rstrip()
        )


def tree(home: Home, options: Namespace) -> None:
    from dsh_tui.actions.files.overview import of_tree
    from dsh_tui.views import tallies

    conversation, session = home.named(options.session, keep=options.json)
    joined, marks = home.tree(conversation, session, options.all), home.labels.all()
    glyphs = ASCII if home.config.ascii else {}
    files, current = of_tree(home, conversation, joined), session.id
    warn(files.trouble)
    if options.json:
        prompts: dict[str, str] = {}
        for session in joined.sessions.values():
            unread = [t for t in session.turns if t.key and joined.node_of(t).id not in prompts]
            for turn, body in conversation.turns(session.id, [t for t in unread if t.prompts]):
                prompts[joined.node_of(turn).id] = body.prompts[0].text
        emit(
            tree_json(joined, prompts, conversation.origin, conversation.subagents, files, current)
        )
        return

    def about_files(node: Node) -> str:
        session = joined.session_at(node, current)
        turn = node.copies.get(session.id)
        figures = tallies.plain(tallies.figures(files.tally(session, turn))) if turn else ""
        return dotted(figures, node.id == files.marked(current) and tr("on disk"))

    for index, row in enumerate(lay_out(joined)):
        if row.fault:
            line = fault_row(joined, *row.fault)
        else:
            line = _node_line(row.node, marks, about_files(row.node))
        say((gutter(row, first=index == 0) + line).translate(glyphs))
    for each in conversation.subagents:
        parent = short_id(each.parent or "")
        say("↳ " + tr("subagent {id} of {value}", id=short_id(each.id), value=parent))
    if (disk := files.disk(current)) and not disk.nodes:
        say(f"({tallies.where(disk, joined, '', current)})")


def _node_line(node: Node, marks: Marks, files: str) -> str:
    if turn := next(iter(node.copies.values()), None):
        mark, cut = ("○", " " + tr("(cut)")) if node.cut else ("●", "")
        line = f"{mark} {turn.number} {one_line(preview(turn), 60)}{cut}"
    elif node.ends and node.ends.damage:
        line = "◌ " + tr("cannot be read")
    else:
        line = "◌ " + tr("no turn of its own")
    line += f"  {files}" if files else ""
    if node.origin:
        line += f"  [{origin_word(node.origin)}]"
    own, branch = marks.at(node)
    line += f"  {own}" if own else ""
    if node.ends:
        line += f"  ← {one_line(node.ends.label, 40)} {short_id(node.ends.id)} {branch or ''}"
    return line.rstrip()


def list_versions(home: Home, options: Namespace) -> None:
    conversation, session = home.named(options.session)
    joined = home.tree(conversation, session)
    current = start_of(joined, VersionPlace(joined.heads[conversation.named], conversation.named))
    if options.json:
        emit(versions_json(joined, current))
        return

    def words(place: VersionPlace) -> str:
        turn = place.node.copies.get(place.session)
        number = " " + tr("turn {number}", number=turn.number) if turn else ""
        return short_id(place.session) + number

    for version in versions(joined):
        node, source = version.node, came_from(joined, version.node)
        turn = node.copies.get(version.session)
        how = origin_word(node.origin) if node.origin else tr("original")
        how = tr("{how}, from {words}", how=how, words=words(source)) if source else how
        text, start = one_line(preview(turn), 40) if turn else "", padded(words(version), 18)
        say(f"{'*' if node is current else ' '} {start} {padded(how, 32)} {text}".rstrip())


async def hide(home: Home, options: Namespace) -> None:
    from dsh_tui.actions.annotate import set_hidden

    conversation, hidden = home.conversation(options.session), options.command == "hide"
    session_id = conversation.named
    await set_hidden(home, conversation, session_id, hidden)
    if hidden:
        done = tr(
            "Hidden; nothing was deleted. `dsh-tui unhide {session_id}` brings it back.",
            session_id=short_id(session_id),
        )
    else:
        done = tr("{session_id} is shown again.", session_id=session_id)
    report(options, {"session": session_id, "hidden": hidden}, done)
