"""The one-line notes at the end of a fold. To add one, write a function and name it in `NOTES`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from sidecar.core.domain import events as e
from sidecar.core.domain.text import counted
from sidecar.core.domain.wording import Command, Message
from sidecar.core.projections.file_states import file_states
from sidecar.core.reports.fold.facts import FoldFacts


def _notices(facts: FoldFacts) -> Iterable[str]:
    return (event.text for event in facts.events if isinstance(event, e.Noticed) and event.in_fold)


def _undelivered_messages(facts: FoldFacts) -> Iterator[str]:
    since_asked = takewhile(lambda record: not isinstance(record.event, e.ModelAsked), reversed(facts.records))
    sent = [r.event for r in since_asked if isinstance(r.event, e.MessageSent) and r.actor != "worker"]
    if unheard := [message for message in sent if message.kind != "refresh"]:
        yield f"{counted(len(unheard), 'message')} never reached the model; a resume delivers that."


def _full_window(facts: FoldFacts) -> Iterator[str]:
    trims = [event for event in facts.events if isinstance(event, e.HistoryTrimmed)]
    summaries = [event for event in facts.events if isinstance(event, e.HistorySummarised)]
    losses = {
        "the background was shortened": any(trim.context_chars is not None for trim in trims),
        "its older steps were replaced by its own summary": any(summary.by_model for summary in summaries),
        "its older steps were replaced by a list of them": any(not summary.by_model for summary in summaries),
        "long results or messages were cut": any(trim.clipped_through or trim.results_through for trim in trims),
    }
    if happened := [loss for loss, did in losses.items() if did]:
        yield f"The model's window filled, so {'; '.join(happened)}."


def _engine(facts: FoldFacts) -> Iterator[str]:
    if facts.fork.engine != "builtin":
        yield f"Engine: {facts.fork.engine}"


def _other_models(facts: FoldFacts) -> Iterator[str]:
    answered_by = dict.fromkeys(event.answered_by for event in facts.events if isinstance(event, e.ModelReplied))
    if any(model and not facts.session.model.endswith(model) for model in answered_by):
        yield f"Answered by {', '.join(filter(None, answered_by))}"


def _private_copy(facts: FoldFacts) -> Iterator[str]:
    if not facts.fork.isolation or facts.fork.role == "subagent":
        return
    if facts.fork.is_throwaway:
        if any(isinstance(event, e.ToolFinished) and event.exit_code is not None for event in facts.events):
            yield "Its commands ran in a copy that was thrown away, and changed nothing of yours."
        return
    moves = [r.event for r in facts.records if isinstance(r.event, e.FileChanged | e.ChangesApplied)]
    if moves and isinstance(moves[-1], e.ChangesApplied) and not moves[-1].clashes:
        yield "Worked on a private copy, whose changes have been applied to the project."
    else:
        yield Message(
            "Worked on a private copy; ", Command("apply", facts.session.id), " merges its changes into the project."
        )
    yield from facts.fork.isolation.limits


def _earlier_runs(facts: FoldFacts) -> Iterator[str]:
    if facts.earlier:
        files = [state for state in file_states(facts.earlier) if not state.is_undone]
        changed = f" Earlier runs changed {counted(len(files), 'file')}." if files else ""
        yield Message(
            f"This fold tells of run {facts.number}; ", Command("read", facts.session.id), f" has the others.{changed}"
        )


NOTES: tuple[Callable[[FoldFacts], Iterable[str]], ...] = (
    _notices,
    _undelivered_messages,
    _full_window,
    _engine,
    _other_models,
    _private_copy,
    _earlier_runs,
)
