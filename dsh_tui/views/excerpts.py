"""The parts of a turn that can be copied or saved, as their source."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

from dsh_tui.log.events import Block
from dsh_tui.model.transcript import Prompt, Reply, ToolCall, Transcript
from dsh_tui.views.wording import attachment_name

Kind = Literal["prompt", "reply", "code", "output", "attachment"]

_BLOCKS = MarkdownIt("commonmark", {"html": False}).disable("inline")


class Excerpt(NamedTuple):
    kind: Kind
    text: str
    """For an attachment, a few words that name it."""
    part: int
    """Its place among the parts of the transcript."""
    about: str = ""
    attachment: Block | None = None

    @property
    def file_name(self) -> str:
        """A name to offer, which never leads out of the directory."""
        if self.attachment is None:
            return f"{self.kind}.{'md' if self.kind in ('prompt', 'reply') else 'txt'}"
        facts = self.attachment.attachment or {}
        ending = str(facts.get("mediaType") or "bin").rpartition("/")[2]
        name = str(facts.get("name") or f"attachment.{ending}").replace("\\", "/")
        name = "".join(filter(str.isprintable, PurePosixPath(name).name)).lstrip(".~- ")
        return name or "attachment"


def excerpts(body: Transcript, rewrites: Mapping[str, str]) -> Iterator[Excerpt]:
    """Yield them in order. A rewritten reply gives its new text."""
    for place, part in enumerate(body.parts):
        message = None
        if isinstance(part, Prompt):
            message = part.message
            yield Excerpt("prompt", message.paragraphs, place)
        elif isinstance(part, Reply):
            text = rewrites.get(part.id, part.text)
            yield Excerpt("reply", text, place)
            for token in _BLOCKS.parse(text):
                if token.type in ("fence", "code_block"):
                    yield Excerpt("code", token.content, place, token.info.strip())
        elif isinstance(part, ToolCall) and (message := part.result):
            yield Excerpt("output", message.text, place, part.name)
        for block in message.attachments if message else ():
            yield Excerpt("attachment", attachment_name(block), place, attachment=block)
