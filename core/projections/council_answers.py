"""What a council answered: each member's answer, and how many chose what. The counts are the log's."""

from dataclasses import dataclass

from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Stance
from sidecar.core.projections.council import Council, Member
from sidecar.core.projections.council_prose import choice_in, stance_of

_CHOICE_CHARS = 60


@dataclass(frozen=True)
class MemberAnswer:
    number: int  # The synthesis calls it "Member 1".
    session_id: str
    label: str
    text: str | None  # None if it has not reported.
    choice: str | None  # The option that it chose, if it named one.
    afterwards: str | None  # Its last reply to a later message, if that gave no new answer.


@dataclass(frozen=True)
class Votes:
    choice: str
    members: tuple[str, ...]  # Their labels.


@dataclass(frozen=True)
class Synthesis:
    """One model's reading of the answers."""

    session_id: str
    model: str
    text: str | None  # None if it failed.
    failure: str | None


@dataclass(frozen=True)
class Answers:
    members: tuple[MemberAnswer, ...]
    tally: tuple[Votes, ...]  # The most votes first. It is empty when nobody named an option.
    synthesis: Synthesis | None


def answers_of(council: Council) -> Answers:
    spellings: dict[str, str] = {}
    members = tuple(_answer(number, member, spellings) for number, member in enumerate(council.members.values(), 1))
    votes = [Votes(choice, tuple(m.label for m in members if m.choice == choice)) for choice in spellings.values()]
    return Answers(members, tuple(sorted(votes, key=lambda each: -len(each.members))), _synthesis(council))


def _answer(number: int, member: Member, spellings: dict[str, str]) -> MemberAnswer:
    if not (ended := member.ended):
        return MemberAnswer(number, member.id, member.label, None, None, None)
    first = next(iter([*ended.findings, *ended.recommendations, *ended.code_changes]), "")
    stance = ended.stance or (stance_of(first) if first else Stance())
    choice = one_line(choice_in(stance.choice) or stance.choice.strip("*_`\"'. "), _CHOICE_CHARS)
    choice = choice or choice_in(stance.answer)
    chosen = spellings.setdefault(choice.casefold(), choice) if choice else None
    later = ended.added[-1] if ended.added and (stance.answer or first) not in ended.added[-1] else None
    return MemberAnswer(number, member.id, member.label, stance.answer or first or chosen, chosen, later)


def _synthesis(council: Council) -> Synthesis | None:
    if not (ended := council.synthesis):
        return None
    if ended.status == "complete" and (text := "\n".join([*ended.findings, *ended.recommendations])):
        return Synthesis(ended.child_id, ended.model, text, None)
    return Synthesis(ended.child_id, ended.model, None, ended.reason or "It wrote nothing.")
