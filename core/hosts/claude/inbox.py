"""The files by which Sidecar and its hooks in Claude Code find each other.

Every turn of every conversation runs this, so it imports only what Python has built in: `pathlib` or `json` would
double a hook's time. The files only say where to look. What a conversation is owed is in the log.
"""

import os
import time
from binascii import crc32

TAG = "[SIDECAR_DELIVERY]"  # Begins each message that wakes Claude.
_NOBODY = "-"


class Presence:
    """A conversation that is open in a Claude Code whose hooks run."""

    def __init__(self, conversation: str, opened: str, listener: str = _NOBODY) -> None:
        self.conversation = conversation
        self.opened = opened  # Seconds since 1970. It tells this opening from a later resume.
        self.listener = listener  # The pid of the hook that waits for folds.

    @property
    def has_listener(self) -> bool:
        return self.listener != _NOBODY


class Inbox:
    def __init__(self, data_dir: str | os.PathLike[str]) -> None:
        self._root = os.path.join(data_dir, "claude")

    # Which conversation each Claude Code has open, by its pid

    def presence_file(self, claude: int) -> str:
        return os.path.join(self._root, "open", str(claude))

    def presence(self, claude: int) -> Presence | None:
        words = (_read(self.presence_file(claude)) or "").split()
        return Presence(*words) if len(words) == 3 else None

    def announce(self, claude: int, presence: Presence) -> None:
        file = self.presence_file(claude)
        draft = f"{file}.{os.getpid()}"
        _write(draft, f"{presence.conversation} {presence.opened} {presence.listener}")
        os.replace(draft, file)

    def silence(self, claude: int) -> float:
        """Seconds since its hooks last showed life."""
        try:
            return abs(time.time() - os.path.getmtime(self.presence_file(claude)))
        except OSError:
            return float("inf")

    def claudes(self) -> list[int]:
        """Some may have ended."""
        return [int(name) for name in _names(os.path.join(self._root, "open")) if name.isdecimal()]

    def forget(self, claude: int) -> None:
        for file in (self.presence_file, self.watched_file, self.notice_file):
            _remove(file(claude))

    def watched_file(self, claude: int) -> str:
        """Claude Code starts a new listener whenever this changes."""
        return f"{self.presence_file(claude)}.watched"

    def ask_for_listener(self, claude: int) -> None:
        _write(self.watched_file(claude), os.urandom(4).hex())

    def notice_file(self, claude: int) -> str:
        return f"{self.presence_file(claude)}.notice"

    def leave_notice(self, claude: int, text: str) -> None:
        """For the user, at their next prompt. Claude is not woken, and does not see it."""
        _write(self.notice_file(claude), f"{text}\n", "a")

    def take_notice(self, claude: int) -> str | None:
        text = _read(self.notice_file(claude))
        _remove(self.notice_file(claude))
        return text and text.strip()

    # The sessions whose folds a conversation may be owed

    def expected(self, conversation: str) -> list[str]:
        return _names(self._expected(conversation))

    def expect(self, conversation: str, session_id: str) -> None:
        _write(os.path.join(self._expected(conversation), session_id), "")

    def settle(self, conversation: str, session_id: str) -> None:
        _remove(os.path.join(self._expected(conversation), session_id))

    def _expected(self, conversation: str) -> str:
        return os.path.join(self._root, "expected", conversation)

    # Automatic review

    def auto_review_file(self, project: str) -> str:
        """It exists while automatic review is on there."""
        return os.path.join(self._root, "auto", f"{crc32(os.fsencode(project)):08x}.json")

    def may_auto_review(self, folder: str) -> bool:
        """Whether it is on for the folder or for one above it."""
        if not _names(os.path.join(self._root, "auto")):
            return False
        folder = os.path.realpath(folder)
        while not os.path.exists(self.auto_review_file(folder)):
            if folder == (folder := os.path.dirname(folder)):
                return False
        return True


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _make_private(folder: str) -> None:
    if not os.path.isdir(folder):
        _make_private(os.path.dirname(folder))
        os.makedirs(folder, 0o700, exist_ok=True)


def _read(path: str) -> str | None:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return None


def _write(path: str, text: str, mode: str = "w") -> None:
    _make_private(os.path.dirname(path))
    with open(path, mode, encoding="utf-8") as file:
        file.write(text)


def _remove(path: str) -> None:
    try:  # noqa: SIM105 (contextlib is slow to load)
        os.unlink(path)
    except FileNotFoundError:
        pass
