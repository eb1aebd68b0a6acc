"""What can be done with a review's findings once it has ended: applying their fixes, and running their proofs again."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from sidecar.core.commands.merging import Outcome, carry_out, changes_of, ended_session
from sidecar.core.config.option_checks import project_folder
from sidecar.core.config.user_config import Config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.review import FixEdit
from sidecar.core.domain.text import one_line
from sidecar.core.domain.values import Actor
from sidecar.core.domain.wording import Command, Message, Option
from sidecar.core.projections.review import ListedFinding, Review
from sidecar.core.queries.review import read_review
from sidecar.core.redaction.redactor import redactor_for
from sidecar.core.review.code import fixed_files
from sidecar.core.review.recheck import can_be_rechecked, recheck_findings
from sidecar.core.store.store import Store
from sidecar.core.workspace.files.editing import text_of
from sidecar.core.workspace.files.guard import PathGuard
from sidecar.core.workspace.files.state import Move, State, state_of
from sidecar.core.workspace.sandbox.confinement import obstacle


def apply_fixes(store: Store, config: Config, session_id: str, numbers: Sequence[int], actor: Actor) -> Outcome:
    """All of them, or on any clash none."""
    with ended_session(store, config, session_id) as session:
        review = read_review(store, session.id)
        findings = [_with_fix(review, number) for number in dict.fromkeys(numbers)]
        project = project_folder(session.project)
        guard, redact = PathGuard(project, project), redactor_for(config, project)
        paths = {edit.path for finding in findings for edit in finding.fix}
        before = {path: state for path in paths if (state := state_of(project / path))}
        contents = {path: state.data for path, state in before.items()}
        lines, clashes = [], []
        for finding in findings:
            texts = {edit.path: redact(text_of(contents.get(edit.path, b""))) for edit in finding.fix}
            has_lines = _added_lines(finding) <= {line for text in texts.values() for line in text.splitlines()}
            edits = [edit for edit in finding.fix if not _is_made(edit, texts[edit.path], has_lines)]
            try:
                contents |= {path: new for path, (_, new) in fixed_files(edits, contents.get, guard, redact).items()}
            except Refused as error:
                clashes.append(
                    f"Clash: the fix of finding {finding.number} no longer fits. {one_line(str(error), 200)}"
                )
            done = f"Applied the fix of finding {finding.number}" if edits else f"Finding {finding.number} has its fix"
            lines.append(f"{done}: {one_line(finding.title)}")
        if clashes:
            return Outcome("\n".join([*clashes, "Nothing was changed."]), True)
        changed = {path: state for path, state in before.items() if state.data != contents[path]}
        if moves := [Move(path, state, State(contents[path], state.mode)) for path, state in sorted(changed.items())]:
            carry_out(store, session, actor, moves, e.ChangesApplied(changes=changes_of(moves)))
            with store.writing(session.id, actor, redact) as writer:
                writer.append(e.FixesApplied(numbers=tuple(finding.number for finding in findings)))
            recheck_it, undo_it = Command("review", session.id, "recheck"), Command("undo", session.id)
            lines.append(Message(recheck_it, " runs the proofs again; ", undo_it, " takes it back."))
    return Outcome(Message.of_lines(lines), False)


def recheck(store: Store, config: Config, session_id: str, actor: Actor, *, sandbox: bool = True) -> Review:
    """It runs in the caller's process, and adds to the review's own log."""
    review = read_review(store, session_id)
    if store.session(session_id).running:
        raise Refused(f"Review {session_id} is still running. ", Command("wait", session_id), " waits for it.")
    if sandbox and any(map(can_be_rechecked, review.findings)) and (why := obstacle()):
        raise Refused(f"Proofs need a sandbox, and {why}. ", Option("no_sandbox"), " runs them with all your rights.")
    project = project_folder(review.project)
    redact = redactor_for(config, project)
    rechecking = recheck_findings(config.settings, review, project, redact, sandbox=sandbox)
    with ThreadPoolExecutor(1) as thread:  # The caller may be inside an event loop of its own.
        events = thread.submit(asyncio.run, rechecking).result()
    with store.writing(session_id, actor, redact) as writer:
        writer.append(*events)
    return read_review(store, session_id)


def _with_fix(review: Review, number: int) -> ListedFinding:
    if not 1 <= number <= len(review.findings):
        known = f"They go from 1 to {len(review.findings)}." if review.findings else "It has none."
        raise Refused(f"Review {review.id} has no finding {number}. {known}")
    if not (finding := review.findings[number - 1]).fix_diff:
        raise Refused(f"Finding {number} has no fix that applies to the reviewed code.")
    return finding


def _added_lines(finding: ListedFinding) -> set[str]:
    return {line[1:] for line in finding.fix_diff.splitlines() if line.startswith("+") and line[:6] != "+++ b/"}


def _is_made(edit: FixEdit, text: str, has_added_lines: bool) -> bool:
    """An edit that only adds would fit again, and add twice. Another's new text may be there by chance, as a part."""
    text, old, new = (each.replace("\r\n", "\n") for each in (text, edit.old_string, edit.new_string))
    return new in text and (old in new or (old not in text and has_added_lines)) and bool(new.strip())
