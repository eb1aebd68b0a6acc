"""Where automatic review is on, and how far it has got. All of it is in the data folder, out of any project's reach."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from pydantic import BaseModel, ValidationError

from sidecar.core.hosts.claude.presence import inbox
from sidecar.core.store.locks import holding
from sidecar.core.system.files import write_atomically
from sidecar.core.system.paths import main_worktree, make_private, repository_root

MAX_COST = 2.0
_CONVERSATIONS_KEPT = 50


class AutoSettings(BaseModel):
    project: str
    model: str | None = None
    max_cost: float = MAX_COST  # For a day.


class Snapshot(BaseModel):
    folder: str
    tree: str
    head: str | None
    offset: int  # The size of the transcript.
    at: float


class ConversationState(BaseModel):
    base: Snapshot  # What Claude has changed since is not yet reviewed.
    waiting: tuple[str, str] | None = None  # The trees of a change that waits for another review to end.
    rounds: int = 0  # Since the last typed prompt.
    plan_rounds: int = 0
    last_plan: str = ""  # Its hash.


class ProjectState(BaseModel):
    day: str = ""
    reviews: list[str] = []  # That day's.
    costs: dict[str, float] = {}  # Of those that have ended, so that deleting one does not lift the cap.
    said: list[str] = []  # What the user was told that day.
    last_review: str | None = None
    last_tree: str | None = None
    conversations: dict[str, ConversationState] = {}


def settings_for(folder: Path) -> AutoSettings | None:
    """None where it is off. A worktree inside the project follows the project."""
    root = repository_root(folder)
    main = root and main_worktree(root)
    for project in filter(None, [root, main if root and main and root.is_relative_to(main) else None]):
        try:
            settings = AutoSettings.model_validate_json(_settings_file(project).read_bytes())
        except FileNotFoundError, ValidationError:
            continue
        if settings.project == str(project):
            return settings
    return None


def save_settings(settings: AutoSettings) -> None:
    _write(_settings_file(Path(settings.project)), settings)


def remove_settings(settings: AutoSettings) -> None:
    """What was spent today is kept, so that turning it on again does not lift the cap."""
    _settings_file(Path(settings.project)).unlink(missing_ok=True)
    with changing_state(Path(settings.project)) as state:
        state.conversations.clear()


def read_state(project: Path) -> ProjectState:
    try:
        state = ProjectState.model_validate_json(_state_file(project).read_bytes())
    except FileNotFoundError, ValidationError:
        state = ProjectState()
    if state.day != (today := date.today().isoformat()):
        state.day, state.reviews, state.costs, state.said = today, [], {}, []
    return state


@contextmanager
def changing_state(project: Path) -> Iterator[ProjectState]:
    with holding(lock_name(project, "state"), patience=-1):
        yield (state := read_state(project))
        newest = sorted(state.conversations.items(), key=lambda item: item[1].base.at)[-_CONVERSATIONS_KEPT:]
        state.conversations = dict(newest)
        _write(_state_file(project), state)


def lock_name(project: Path, purpose: str) -> str:
    return f"auto-{_settings_file(project).stem}-{purpose}"


def _settings_file(project: Path) -> Path:
    return Path(inbox().auto_review_file(str(project)))


def _state_file(project: Path) -> Path:
    settings = _settings_file(project)
    return settings.parent.with_name("auto-state") / settings.name


def _write(file: Path, content: BaseModel) -> None:
    make_private(file.parent)
    write_atomically(file, content.model_dump_json().encode(), 0o600)
