"""What a run asks of a person, and how the answers go back."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from typing import Any, ClassVar

from dsh_tui.i18n import tr
from dsh_tui.log.events import Record
from dsh_tui.model.calls import tools

_YES = ("y", "yes", "ok", "okay", "是", "是的", "好", "好的", "同意", "批准", "确认", "可以")
_NO = ("n", "no", "否", "不", "不是", "不同意", "拒绝")


class Option(Record):
    label: str
    description: str = ""


class Question(Record):
    id: str
    question: str
    detail: str = ""
    options: list[Option] = []
    multi_select: bool = False
    intent: dict[str, Any] = {}

    @property
    def closed(self) -> bool:
        """Whether only an option will do, as for some questions of DSH after 0.2.1."""
        return self.intent.get("kind") == "approval" and bool(self.options)

    @property
    def is_plan(self) -> bool:
        """Whether any answer but one option rejects a plan, words included."""
        return self.intent.get("kind") == "plan-review"

    @property
    def _verdicts(self) -> tuple[int, int] | None:
        """Which option says yes and which no, if that is all there is to say."""
        approves = [option.label == self.intent.get("approve") for option in self.options]
        if sorted(approves) != [False, True]:
            return None
        return approves.index(True), approves.index(False)

    @property
    def wording(self) -> str:
        """The question. DSH asks about a plan in English only."""
        return tr("Approve this plan?") if self.is_plan and self._verdicts else self.question

    @property
    def choices(self) -> list[Option]:
        """What a person is offered: the options, and then to answer in words if that may be."""
        choices = list(self.options)
        if self.is_plan and self._verdicts:
            yes, no = self._verdicts
            choices[yes] = Option(tr("Approve"), tr("Plan mode ends, and the work begins."))
            choices[no] = Option(tr("Keep planning"), tr("The model revises the plan."))
        if self.is_plan:
            hint = tr("Keep planning, and say what to change.")
            choices.append(Option(tr("Give feedback"), hint))
        elif not self.closed:
            choices.append(Option(tr("Answer in your own words")))
        return choices

    def meant_by(self, typed: str) -> int | None:
        """Return the option that some text names by its label, or by a plain yes or no."""
        word = _plain(typed)
        for index, names in enumerate(zip(self.options, self.choices, strict=False)):
            if word in (_plain(each.label) for each in names):
                return index
        if self._verdicts and word in _YES + _NO:
            return self._verdicts[word in _NO]
        return None

    def answer(self, chosen: Iterable[int], words: str = "") -> dict[str, object]:
        """Return what DSH is told, from the indexes of options and the person's own words."""
        selected = [self.options[index].label for index in chosen]
        return {"id": self.id, "selected": selected} | ({"custom": words} if words else {})


def _plain(typed: str) -> str:
    return unicodedata.normalize("NFKC", typed).casefold().strip().rstrip(".!。")


def agrees(typed: str) -> bool:
    return _plain(typed) in _YES


def _numbered(question: Question, typed: str) -> list[int] | None:
    """Return the indexes of the choices, if the text is nothing but their numbers."""
    indexes = {str(index + 1): index for index in range(len(question.choices))}
    words = _plain(typed).replace(",", " ").replace("、", " ").split()
    if question.options and words and all(word in indexes for word in words):
        return [indexes[word] for word in dict.fromkeys(words)]
    return None


def asks_to_write(question: Question, typed: str) -> list[int] | None:
    """If a line chooses to answer in words, return the options that it chooses as well."""
    chosen, own = _numbered(question, typed) or [], len(question.options)
    if own in chosen and (question.multi_select or len(chosen) == 1):
        return [index for index in chosen if index != own]
    return None


def answer_to(question: Question, typed: str) -> dict[str, object] | None:
    """Take a line as options, by number or name, or else as words. None means to ask again."""
    if chosen := _numbered(question, typed):
        fits = max(chosen) < len(question.options) and (question.multi_select or len(chosen) == 1)
        return question.answer(chosen) if fits else None
    if (meant := question.meant_by(typed)) is not None:
        return question.answer([meant])
    if question.is_plan or question.closed:
        return None
    return question.answer([], typed.strip())


class Ask(Record):
    """A run waits for a person: to approve a tool call, or to answer the model's questions."""

    ask: str
    kind: str
    prompt: str = ""
    """The prompt of a job of ours whose turn asks, if it is such a turn."""
    tool: str = ""
    reason: str = ""
    arguments: str = ""
    questions: list[Question] = []

    approval: ClassVar[str] = "allowed-once"

    @property
    def call(self) -> str:
        """The arguments to approve, less the justification that `reason` already quotes."""
        return tools.spelled_out(self.arguments, but="justification")

    @property
    def refusal(self) -> str | None:
        return "rejected" if self.kind == "approval" else None
