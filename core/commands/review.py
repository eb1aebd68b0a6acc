"""From a review's options to the event that starts it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sidecar.core.agents.instructions import prompt
from sidecar.core.commands.attachments import as_text, read_file
from sidecar.core.commands.blob_builder import TEXT
from sidecar.core.commands.dry_run import DryRun, dry_run_of
from sidecar.core.commands.prepare_start import TOOLS_TOKENS, Plan, plan_session
from sidecar.core.commands.start import Launch, start_planned
from sidecar.core.config.option_checks import project_folder
from sidecar.core.config.user_config import Config
from sidecar.core.context.limits import clip, estimate_tokens
from sidecar.core.context.render import clean, heading
from sidecar.core.domain.errors import NothingToReview, Refused
from sidecar.core.domain.ids import new_session_id
from sidecar.core.domain.options import ReviewOptions
from sidecar.core.domain.review import LeftOut, ReviewPart, Subject
from sidecar.core.domain.text import counted
from sidecar.core.domain.values import Actor
from sidecar.core.domain.wording import Option
from sidecar.core.hosts.claude.transcripts.conversation import recallable
from sidecar.core.redaction.redactor import count_placeholders, redactor_for
from sidecar.core.reports.review import subject_words
from sidecar.core.review.conversation import latest_plan
from sidecar.core.review.diff import FileDiff, may_read, read_change
from sidecar.core.review.parts import divide
from sidecar.core.review.repository import Repository
from sidecar.core.review.subject import choose_subject, commit_messages
from sidecar.core.store.store import Store
from sidecar.core.system.files import remove_tree
from sidecar.core.system.paths import repository_root, session_dir, typed_path
from sidecar.core.worker.launcher import Worker
from sidecar.core.workspace.files.guard import PathGuard
from sidecar.core.workspace.sandbox.confinement import obstacle

PART_SHARE = 0.6  # Of what the window has left; the rest is room to work in.
MOST_PART_TOKENS = 120_000  # However large the window is, a model reads more than this less well.
LEAST_PART_TOKENS = 500
MESSAGES_CHARS = 4000
LISTED_CHARS = 2000


def start_review(store: Store, config: Config, worker: Worker, options: ReviewOptions, actor: Actor) -> Launch:
    try:
        plan = plan_review(store, config, options, worker.session_id, actor)
    except BaseException:
        remove_tree(session_dir(worker.session_id))  # Choosing the subject has written there.
        raise
    return start_planned(store, config.settings, worker, plan, actor)


def dry_run_review(store: Store, config: Config, options: ReviewOptions, actor: Actor) -> DryRun:
    if options.recheck is not None:
        raise Refused(Option("recheck"), " sends nothing to a model, so it has no dry run.")
    session_id = new_session_id()
    try:
        return dry_run_of(store, config, plan_review(store, config, options, session_id, actor, need_key=False))
    finally:
        remove_tree(session_dir(session_id))


def take_snapshot(cwd: str | Path | None) -> str:
    repository = Repository.holding(project_folder(cwd), None)
    repository.forget_old_snapshots()
    return repository.working_tree()[0]


def plan_review(
    store: Store, config: Config, options: ReviewOptions, session_id: str, actor: Actor, *, need_key: bool = True
) -> Plan:
    """Raises NothingToReview before any model is chosen, so that then no key is needed."""
    folder = project_folder(options.cwd)
    uses_git = options.plan is None or repository_root(folder)
    repository = Repository.holding(folder, session_id, sandbox=options.sandbox) if uses_git else None
    project = _project(folder, repository.top) if repository else folder
    subject = (choose_subject(repository, options) if repository else Subject(kind="plan")).model_copy(
        update={
            "prefix": "".join(f"{name}/" for name in project.relative_to(repository.top).parts) if repository else "",
            "owner": session_id,
            "automatic": options.automatic,
            "runs_nothing": "as-asked" if not options.run else "no-sandbox" if options.sandbox and obstacle() else None,
        }
        | ({"name": _plan_name(options.plan, project)} if options.plan is not None else {})
    )
    diffs, background = list[FileDiff](), ""
    if repository and options.plan is None:
        redact = redactor_for(config, project)
        diffs, left_out = read_change(repository, subject, PathGuard(project, project), redact)
        subject = subject.model_copy(update={"paths": tuple(diff.path for diff in diffs), "left_out": tuple(left_out)})
        if not diffs:
            raise NothingToReview(str(project), subject)
        background = clip(clean(commit_messages(repository, subject), redact), MESSAGES_CHARS)
    start = replace(options, prompt=_briefing(subject, options.prompt), agent="verify", headless=True)
    plan = plan_session(store, config, start, session_id, actor, need_key=need_key, review=subject)
    if options.plan is not None:
        diffs = [_plan_to_review(options.plan, plan, subject)]
    return _with_parts(plan, subject, diffs, background)


def _project(folder: Path, top: Path) -> Path:
    """The whole repository, unless a folder on the way there has Claude settings, whose denials would be lost."""
    below_top = (place for place in (folder, *folder.parents) if place.is_relative_to(top))
    return next((place for place in below_top if any(place.glob(".claude/settings*.json"))), top)


def _briefing(subject: Subject, focus: str | None) -> str:
    words = subject_words(subject)
    return f"Review {words}." + (f" Focus: {focus.strip()}" if focus and focus.strip() else "")


def _plan_name(plan: str | Path, project: Path) -> str:
    if plan == "current":
        return ""
    file = typed_path(plan).absolute()
    return file.relative_to(project).as_posix() if file.is_relative_to(project) else file.name


def _plan_to_review(given: str | Path, plan: Plan, subject: Subject) -> FileDiff:
    parent, project = plan.fork.context.parent, Path(plan.fork.project)
    if given != "current":
        text = as_text(read_file(Option("plan"), given), str(given), "Save it as UTF-8 text.")
    elif not (text := (parent and latest_plan(recallable(parent))) or ""):
        missing = "Claude has presented no plan in this conversation" if parent else "No conversation is being read"
        raise Refused(f"{missing}. Name a file with ", Option("plan", "FILE"), ".")
    if not text.strip():
        raise Refused(Option("plan"), f" {given} is empty.")
    if subject.name and (project / subject.name).exists() and not may_read(PathGuard(project, project), subject.name):
        raise Refused(f"Claude's permissions.deny rules forbid reading {given}.")
    return FileDiff(subject.name, "The plan", clean(text, plan.blobs.redact).replace("\r\n", "\n").split("\n"))


def _with_parts(plan: Plan, subject: Subject, diffs: list[FileDiff], messages: str) -> Plan:
    fork, blobs = plan.fork, plan.blobs
    tightest = min(plan.routes, key=lambda route: route.window)
    endings = {
        "The commit before the change": subject.base_commit,
        "The commits' messages": messages,
        "Also changed, and not sent": _not_sent(subject),
        "Python with the project's dependencies": _own_python(Path(fork.project)) if subject.runs_code else "",
    }
    ending = "".join(f"\n\n{heading(title)}\n{text}" for title, text in endings.items() if text)
    guide = prompt("review_plan" if subject.kind == "plan" else "review_change", path=subject.name)
    fixed = estimate_tokens(blobs.by_id[fork.instructions].decode() + fork.briefing + guide + ending) + TOOLS_TOKENS
    room = tightest.window - fixed - blobs.tokens([*fork.context.parts, *fork.attachments])
    parts, too_large = divide(diffs, min(MOST_PART_TOKENS, max(LEAST_PART_TOKENS, int(room * PART_SHARE))))
    if not parts or (subject.kind == "plan" and len(parts) > 1):
        raise Refused(
            f"This is too large for {tightest.name}, which takes {tightest.window:,} tokens. Choose a model with a"
            " larger window."
        )
    attached = []
    for number, part in enumerate(parts, 1):
        name = "what to review" + (f", part {number} of {len(parts)}; others review the rest" * (len(parts) > 1))
        text = "\n\n".join([heading(guide), *part.texts]) + ending
        paths = tuple(filter(None, dict.fromkeys(part.paths)))
        attached.append(ReviewPart(paths=paths, text=blobs.add(text.encode(errors="replace"), TEXT, name)))
    left_out = (*subject.left_out, *(LeftOut(path=path, reason="too-large") for path in too_large))
    subject = subject.model_copy(update={"parts": tuple(attached), "left_out": left_out})
    own: dict[str, object]
    if fork.members or len(parts) > 1:
        own = {"role": "council", "members": fork.members or (fork.model,)}
    else:
        own = {"attachments": (*fork.attachments, attached[0].text)}
    if fork.orientation and fork.orientation.git and subject.kind != "plan":  # The diff says what has changed.
        git = fork.orientation.git.model_copy(update={"uncommitted": (), "uncommitted_count": None})
        own["orientation"] = fork.orientation.model_copy(update={"git": git})
    notices = [*_notices(subject, len(diffs), blobs.text(part.text for part in attached)), *plan.notices]
    return replace(plan, fork=fork.model_copy(update={"review": subject} | own), notices=notices)


def _not_sent(subject: Subject) -> str:
    names = (f"{left.path} ({left.reason})" for left in subject.left_out if left.reason not in ("denied", "outside"))
    return clip(clean(", ".join(names), str), LISTED_CHARS)


def _own_python(project: Path) -> str:
    """A proof that says `python3` would miss an environment that nobody has activated."""
    environments = (mark.parent for mark in sorted(project.glob("*/pyvenv.cfg")))
    programs = (folder / name for folder in environments for name in ("bin/python", "Scripts/python.exe"))
    return clean(", ".join(file.relative_to(project).as_posix() for file in programs if file.exists()), str)


def _notices(subject: Subject, files: int, text: str) -> Iterator[str]:
    size = "" if subject.kind == "plan" else f": {counted(files, 'file')}"
    yield f"Reviewing {subject_words(subject)}{size}" + (
        f", in {len(subject.parts)} parts." if subject.parts[1:] else "."
    )
    if secrets := count_placeholders(text):
        yield f"Redacted: {counted(secrets, 'secret')} removed from what is reviewed."
