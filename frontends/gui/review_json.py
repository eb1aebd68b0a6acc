"""A review, as the JSON that the page reads. Its sentences are those of the fold."""

import re
from typing import Any

from sidecar.core.domain.text import printable
from sidecar.core.reports import review as words
from sidecar.frontends.gui.markup import render
from sidecar.frontends.gui.wording import in_window_terms
lazy from sidecar.core.results import ListedFinding, Review

_FILE_HEADER = re.compile(r"^--- a/(.*)\n\+\+\+ b/\1\n", re.MULTILINE)


def review_json(review: Review) -> dict[str, Any]:
    title, counts = words.verdict_and_counts(review)
    return {
        "verdict": review.verdict,
        "title": title[0].upper() + title[1:],
        "counts": counts,
        "subject": words.subject_words(review.subject),
        "running": review.status == "running",
        "reason": in_window_terms(review.reason or "") if review.status != "complete" else None,
        "summaryHtml": render(review.summary),
        "replyHtml": render(review.reply),
        "remarks": [(label, in_window_terms(text)) for label, text in words.remarks(review).items()],
        "findings": [_finding(review, finding) for finding in review.findings],
    }


def _finding(review: Review, finding: ListedFinding) -> dict[str, Any]:
    _, *pieces = _FILE_HEADER.split(finding.fix_diff)
    recheck = finding.recheck
    return {
        **finding.model_dump(include={"number", "title", "severity", "evidence", "state", "applied", "proof", "line"}),
        "outvoted": finding.outvoted,
        "stands": finding.stands,
        "place": words.place_of(finding),
        "explanationHtml": render(finding.explanation),
        "checked": " ".join(words.evidence_sentences(finding)),
        "credits": words.credit_lines(review, finding),
        "code": [line.split("\t", 1) for line in finding.excerpt.split("\n") if "\t" in line],
        "quote": "" if finding.quoted_from == "code" else finding.quote,
        "run": {"words": words.run_words(finding.runs[0]), "output": _output(finding.output)} if finding.runs else None,
        "fix": [{"path": path, "text": text} for path, text in zip(pieces[::2], pieces[1::2], strict=True)],
        "rechecked": finding.state and words.recheck_sentence(finding),
        "recheckOutput": _output(recheck.output) if recheck and finding.state != "fixed" else "",
    }


def _output(text: str | None) -> str:
    return printable(text or "").strip("\n")
