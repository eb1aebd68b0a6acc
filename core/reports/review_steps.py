"""The steps of a review's grading, for its timeline."""

from sidecar.core.domain import events as e
from sidecar.core.domain.review import ProofRun
from sidecar.core.domain.text import counted, one_line
from sidecar.core.reports.review import finding_line, run_words


def step_words(event: e.Event) -> list[str]:
    """A headline, and then the lines of its detail."""
    match event:
        case e.QuoteChecked(title=title, found_in=None):
            return [f"The quote of “{one_line(title)}” is not in {one_line(event.path)}"]
        case e.QuoteChecked(title=title, found_in="code"):
            moved = f", not at line {event.claimed_line}" * (event.claimed_line not in (None, event.line))
            return [f"The quote of “{one_line(title)}” is at {one_line(event.path)}:{event.line}{moved}"]
        case e.QuoteChecked(title=title):
            return [f"The quote of “{one_line(title)}” was found outside the code ({event.found_in})"]
        case e.FixChecked(title=title, error=error):
            verdict = "does not apply" if error else "applies"
            return [f"The fix of “{one_line(title)}” {verdict}", str(error or event.diff)]
        case e.ProofRan(title=title, run=run):
            return [f"The proof of “{one_line(title)}” {run_words(run)}", f"$ {event.proof}", run.output]
        case e.FindingsGraded(proofs_pending=True):
            return [f"Noted {counted(len(event.findings), 'finding')}, before running the proofs"]
        case e.FindingsGraded():
            back = f", and sent {len(event.sent_back)} back" * bool(event.sent_back)
            lines = [f"Graded {counted(len(event.findings), 'finding')}{back}"]
            for number, finding in enumerate(event.findings, 1):
                lines += [f"{number}. {finding_line(finding)}", f"$ {finding.proof}" * bool(finding.runs)]
                lines += map(_run_line, finding.runs)
            return lines
        case e.SubjectCompared(changed=changed):
            return [f"{counted(len(changed), 'file')} changed since the review began", *changed]
        case e.FindingRechecked(run=run):
            return [f"Rechecked finding {event.number}: {event.state}", _run_line(run) if run else ""]
    assert isinstance(event, e.FixesApplied)
    return [f"Applied the fix of finding {', '.join(map(str, event.numbers))}"]


def _run_line(run: ProofRun) -> str:
    return f"It {run_words(run)}.\n{run.output}".strip()
