"""A review in words: the sentences that every format shares, and its Markdown."""

import re
from collections import Counter
from collections.abc import Sequence

from sidecar.core.domain.review import EVIDENCE, GapReason, GradedFinding, Obstacle, ProofRun, SkipReason, Subject
from sidecar.core.domain.text import counted
from sidecar.core.domain.wording import Aside, Command, Message, Option
from sidecar.core.projections.review import ListedFinding, Review
from sidecar.core.reports.quoting import quoted, quoted_line, section

MOST_NAMED = 30
OUTPUT_LINES = 12
LINE_CHARS = 300

_OBSTACLES: dict[Obstacle, str] = {
    "not-run": "The proof was not run.",
    "source-only": "The proof only reads the source and does not run it, so it proves nothing.",
    "timed-out": "The proof ran out of time, which proves nothing.",
    "passes": "The proof passes on the reviewed code.",
    "misses-code": (
        "The proof passes even when the code cannot be loaded, so it does not run the reviewed code, or does not exit"
        " with that code's failure."
    ),
    "other-code": "The proof was not run, since it could have loaded the real project and not the reviewed copy.",
    "no-fix": "The proof fails, but there is no fix to show that this fault is why.",
    "bad-fix": "The proof fails, but its fix does not apply.",
    "fails-with-fix": "The proof fails with the fix too, so it settles nothing.",
}
_LEFT_OUT: dict[SkipReason | GapReason, str] = {
    "unfinished": "Not reviewed, as the review did not finish",
    "too-large": "Not reviewed, too large",
    "denied": "Not reviewed, as a sidecar may not read them",
    "unreadable": "Not reviewed, unreadable",
    "outside": "Not reviewed, outside this project",
    "generated": "Not sent, generated",
    "lock": "Not sent, lock files",
    "binary": "Not sent, binary",
    "renamed": "Not sent, only renamed",
    "nested": "Not sent, repositories of their own",
}
_TARGETS = {
    "reviewed": "the reviewed code",
    "fixed": "the code with the fix",
    "broken": "a copy with a syntax error, as a check that it runs the code",
    "current": "the project as it is now",
}
_QUOTE_SOURCES = {"removed": "the removed lines", "request": "the user's request", "plan": "the plan"}


def subject_words(subject: Subject) -> str:
    return {
        "branch": f"all that {subject.name} lacks",
        "uncommitted": "the uncommitted work",
        "staged": "the staged change",
        "commit": f"commit {subject.name}",
        "trees": "the change between two snapshots",
        "plan": f"the plan in {subject.name}" if subject.name else "Claude's latest plan",
    }[subject.kind]


def verdict_line(review: Review) -> str:
    return ": ".join(filter(None, verdict_and_counts(review)))


def verdict_and_counts(review: Review) -> tuple[str, str]:
    gaps = sum(left.is_gap for left in review.left_out)
    if not (review.subject.parts or gaps):
        return f"nothing to review in {subject_words(review.subject)}", ""
    kinds = Counter(
        "fixed" if f.state == "fixed" else "outvoted" if f.outvoted else f.evidence for f in review.findings
    )
    counts = [f"{kinds[kind]} {kind}" for kind in (*EVIDENCE, "outvoted", "fixed") if kinds[kind]]
    if gaps:
        counts.append(f"{counted(gaps, 'file')} not reviewed")
    return review.verdict.replace("-", " "), ", ".join(counts) or "no findings"


def grade_of(finding: ListedFinding) -> str:
    return ", ".join(filter(None, [finding.state, finding.severity, finding.evidence, "outvoted" * finding.outvoted]))


def place_of(finding: GradedFinding) -> str:
    return f"{finding.path}:{finding.line}" if finding.path and finding.line else finding.path


def finding_line(finding: GradedFinding) -> str:
    return f"{finding.title} ({', '.join(filter(None, [finding.severity, finding.evidence, place_of(finding)]))})"


def evidence_sentences(finding: GradedFinding) -> list[str]:
    """What Sidecar itself saw."""
    told = []
    if finding.quoted_from is None:
        told.append("Its quote is not in the reviewed code.")
    elif finding.quoted_from != "code":
        told.append(f"Its quote is from {_QUOTE_SOURCES[finding.quoted_from]}.")
    if finding.evidence == "reproduced":
        told.append("The proof fails on the reviewed code, and passes with the fix.")
    elif finding.obstacle:
        told.append(_OBSTACLES[finding.obstacle])
    if finding.fix_error:
        told.append(f"The fix does not apply: {finding.fix_error}")
    return told


def run_words(run: ProofRun) -> str:
    how = "ran out of time" if run.timed_out else "passes" if run.passed else f"fails (exit {run.exit_code})"
    return f"{how} on {_TARGETS[run.on]}"


def recheck_sentence(finding: ListedFinding) -> str:
    if finding.recheck is None:
        return "It has no proof that failed on the reviewed code, so there is nothing to run."
    if finding.state == "unknown" and finding.recheck.passed:
        return "The proof passes now, but so it does on the reviewed code, so it shows no fix."
    differently = finding.state == "unknown" and not finding.recheck.timed_out
    return f"The proof {run_words(finding.recheck)}{', in another way than before' * differently}."


def credit_lines(review: Review, finding: GradedFinding) -> list[str]:
    """Who saw it, and what the others made of it."""
    verbs = {"agree": "agrees", "disagree": "disagrees", "unsure": "is unsure"}
    return [
        *([f"Seen by {', '.join(finding.models)}."] if len(review.models) > 1 else []),
        *(f"Also put as: {title}" for title in finding.other_titles),
        *(f"{vote.model} {verbs[vote.verdict]}. {vote.evidence}".strip() for vote in finding.votes),
    ]


def remarks(review: Review) -> dict[str, str]:
    """By label: what was withdrawn, left out or not run, and what has changed since."""
    lists = {
        **{label: [left.path for left in review.left_out if left.reason == why] for why, label in _LEFT_OUT.items()},
        "Changed since it was reviewed": list(review.changed_since),
        "Withdrawn after Sidecar's check": list(review.withdrawn),
    }
    told = {label: _named(names) for label, names in lists.items() if names}
    if review.id and review.subject.runs_nothing == "no-sandbox":
        told["Nothing was run"] = Message("there is no sandbox. ", Option("no_sandbox"), " runs proofs without one.")
    return told


def output_end(output: str) -> str:
    lines = [line[:LINE_CHARS] for line in output.strip("\n").splitlines()]
    return "\n".join(lines if len(lines) <= OUTPUT_LINES else ["…", *lines[-OUTPUT_LINES:]])


def fixable(review: Review) -> list[int]:
    return [f.number for f in review.findings if f.fix_diff and f.needs_attention and not f.applied]


def review_sections(review: Review) -> list[str]:
    fix, recheck = Command("apply", review.id, given=Option("finding", "N")), Command("review", review.id, "recheck")
    steps = Message("**Next:** ", fix, " makes a fix; ", recheck, " runs the proofs.")
    return [
        f"**Verdict:** {verdict_line(review)}",
        *section("Summary", [review.summary]),
        *(_finding_block(review, finding) for finding in review.findings),
        *section("Its Last Reply", [review.reply]),
        *(Message(f"**{label}:** ", names) for label, names in remarks(review).items()),
        *([Message(Aside(steps))] if fixable(review) else []),
    ]


def recheck_sections(review: Review) -> list[str]:
    return [f"**Verdict:** {verdict_line(review)}", *(_recheck_block(finding) for finding in review.findings)]


def _finding_block(review: Review, finding: ListedFinding) -> str:
    sentences = [*evidence_sentences(finding), *([recheck_sentence(finding)] if finding.recheck else [])]
    blocks = [
        finding.explanation,
        " ".join(sentences),
        *(f"- {quoted_line(line, 400)}" for line in credit_lines(review, finding)),
    ]
    if finding.stands:
        blocks += [_fenced("Proof", "sh", finding.proof or ""), _fenced("Output", "", output_end(finding.output or ""))]
        blocks.append(_fenced("Fix, applied" if finding.applied else "Fix", "diff", finding.fix_diff))
    elif finding.runs:
        blocks.append(_fenced("Proof", "sh", finding.proof or ""))
    return _item(finding, blocks)


def _recheck_block(finding: ListedFinding) -> str:
    output = finding.recheck.output if finding.recheck and finding.state != "fixed" else ""
    return _item(finding, [recheck_sentence(finding), _fenced("Output", "", output_end(output))])


def _item(finding: ListedFinding, blocks: Sequence[str]) -> str:
    """Only Sidecar's own line starts at the margin."""
    place = f" `{quoted_line(place_of(finding), 300).replace('`', ' ')}`" if finding.path else ""
    first = f"{finding.number}. {grade_of(finding)}{place} **{quoted_line(finding.title)}**"
    indent = " " * len(str(finding.number))  # With the two that `quoted` adds, it is the width of a list item's mark.
    lines = quoted("\n\n".join([first, *filter(str.strip, blocks)])).split("\n")
    return "\n".join([lines[0], *(line and indent + line for line in lines[1:])])


def _fenced(label: str, language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{label}:\n{fence}{language}\n{text.strip(chr(10))}\n{fence}" if text.strip() else ""


def _named(names: Sequence[str]) -> str:
    more = [f"and {len(names) - MOST_NAMED:,} more, which the JSON lists"] if len(names) > MOST_NAMED else []
    return ", ".join([*(quoted_line(name, 300) for name in names[:MOST_NAMED]), *more])
