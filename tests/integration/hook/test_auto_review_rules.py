"""What is reviewed, and when. The repository, the store and the transcript are real, and reviews are only recorded."""

import json
import os
import threading
from pathlib import Path

import pytest

from sidecar.core.api import Sidecar
from sidecar.core.commands import auto_review
from sidecar.core.config.reading import read_config
from sidecar.core.domain import events as e
from sidecar.core.domain.errors import Refused
from sidecar.core.domain.values import Usage
from sidecar.core.hosts.claude.auto_review_files import changing_state, read_state
from sidecar.core.hosts.claude.presence import inbox
from sidecar.core.review.repository import Repository
from sidecar.core.store.store import open_store
from tests.integration.hook.shop import FAULT, FAULTY, make_shop
from tests.support.program import eventually
from tests.support.provider import call
from tests.support.repository import run_git


class Scene:
    def __init__(self, claude, project, add_session):
        self.claude, self.project, self.cost = claude, project, 0.1
        self.more_events = []
        self.started, self.told, self._add_session = [], [], add_session
        self.reviewer = auto_review.AutoReviewer(
            open_store(), read_config, "hook", claude.session_id, project, project, self._start, self.told.append
        )
        self.reviewer.conversation_opened()

    def _start(self, folder, focus, arguments):
        trees = arguments.get("trees")
        subject = Repository(self.project, None).differing(*trees) if trees else Path(arguments["plan"]).read_text()
        self.started.append((subject, arguments["max_cost"]))
        reply = e.ModelReplied(model="m", usage=Usage(cost=self.cost))
        return self._add_session("None", reply, *self.more_events, owed=False).id

    @property
    def reviewed(self):
        return [subject for subject, _ in self.started]

    def claude_writes(self, name):
        (self.project / name).write_text(name)
        self.claude.write(self.project / name)

    def turn(self, *names, typed=True):
        if typed:
            self.reviewer.prompt_typed()
        for name in names:
            self.claude_writes(name)
        self.reviewer.turn_ended()


@pytest.fixture
def turned_on(claude, project, provider, monkeypatch):
    monkeypatch.setattr(auto_review, "_WRITE_LAG_SECONDS", 0)
    for name, value in provider.environment().items():
        monkeypatch.setenv(name, value)
    cart = make_shop(project)
    Sidecar(project).auto().on()
    return cart


@pytest.fixture
def scene(turned_on, claude, project, add_session):
    return Scene(claude, project, add_session)


def test_only_claudes_change_is_reviewed(scene, project):
    (project / "mine.py").write_text("The user's")
    scene.turn("a.py")
    scene.turn("b.py")
    assert scene.reviewed == [["a.py"], ["b.py"]]


def test_a_turn_that_changes_nothing_is_not_reviewed(scene, project):
    scene.reviewer.prompt_typed()
    (project / "mine.py").write_text("Saved while Claude talked")
    scene.reviewer.turn_ended()
    scene.claude.bash("ls")
    scene.reviewer.turn_ended()
    assert scene.reviewed == []


def test_the_work_of_an_interrupted_turn_is_reviewed_with_the_next(scene):
    scene.claude_writes("a.py")
    scene.turn("b.py")
    assert scene.reviewed == [["a.py", "b.py"]]


def test_claudes_commit_is_reviewed_and_what_a_checkout_brings_is_not(scene, project):
    scene.claude_writes("a.py")
    run_git(project, "add", "-A")
    run_git(project, "commit", "-qm", "Add a")
    scene.reviewer.turn_ended()
    run_git(project, "checkout", "-q", "HEAD~1")
    scene.claude.bash("git checkout HEAD~1")
    scene.reviewer.turn_ended()
    assert scene.reviewed == [["a.py"]]


def test_a_typed_prompt_gets_two_rounds(scene):
    scene.turn("a.py")
    scene.turn("b.py", typed=False)
    scene.turn("c.py", typed=False)
    scene.turn("d.py")
    assert scene.reviewed == [["a.py"], ["b.py"], ["d.py"]]


def test_turns_that_end_during_a_review_are_reviewed_together_after_it(scene, project, monkeypatch):
    ended = threading.Event()
    monkeypatch.setattr(auto_review.AutoReviewer, "_wait_for", lambda *_: ended.wait())
    hooks = []
    for name in ("a.py", "b.py"):
        scene.claude_writes(name)
        hooks.append(threading.Thread(target=scene.reviewer.turn_ended))
        hooks[-1].start()
        tree = Sidecar(project).snapshot()
        eventually(lambda tree=tree: read_state(project).conversations[scene.claude.session_id].base.tree == tree)
    assert scene.reviewed == []
    ended.set()
    for thread in hooks:
        thread.join()
    assert scene.reviewed == [["a.py", "b.py"]]


def test_a_plan_is_reviewed_once(scene):
    for plan in ("First", "First", "Second", "Third"):
        scene.reviewer.plan_presented(plan)
    assert scene.reviewed == ["First", "Second"]


def test_at_the_days_cap_it_stops_and_says_so_once(scene, project):
    scene.cost = 1.25
    for name in "abcd":
        scene.turn(name)
    assert scene.started == [(["a"], 2), (["b"], 0.75)]
    assert scene.told == ["Automatic review has stopped for today, at its cap (2 reviews, $2.50 of $2.00)."]
    Sidecar(project).auto().off()
    assert Sidecar(project).auto().on().is_capped
    with changing_state(project) as state:
        state.day = "2001-01-01"
    assert not Sidecar(project).auto().status().is_capped


def test_deleting_the_days_reviews_does_not_lift_the_cap(scene, project):
    scene.cost = 2
    scene.turn("a.py")
    Sidecar(project).delete(*read_state(project).reviews)
    scene.turn("b.py")
    assert scene.reviewed == [["a.py"]]


def test_a_request_with_no_price_does_not_hide_what_the_others_cost(scene, project):
    scene.cost, scene.more_events = 2, [e.ModelReplied(model="other", usage=Usage(input_tokens=9, cost=None))]
    scene.turn("a.py")
    assert Sidecar(project).auto().status().is_capped


def test_twenty_reviews_are_a_days_most_whatever_they_cost(scene, project):
    with changing_state(project) as state:
        state.reviews = [f"{number:08}" for number in range(20)]
    scene.turn("a.py")
    assert scene.reviewed == []


def test_it_is_on_only_in_the_repository_that_it_was_turned_on_in(turned_on, project, tmp_path):
    (inner := project / "vendor").mkdir()
    assert Sidecar(inner).auto().status().is_on
    make_shop(inner)
    assert not Sidecar(inner).auto().status().is_on
    assert not inbox().may_auto_review(str(tmp_path))
    with pytest.raises(Refused, match="not in a git repository"):
        Sidecar(tmp_path).auto().on()


def test_a_projects_settings_cannot_point_the_hook_at_another_data_folder(hook, project):
    listener = hook("SessionStart", env={"SIDECAR_DATA_DIR": str(project / "data")})
    eventually(lambda: inbox().presence(os.getpid()))
    listener.kill()
    listener.communicate()
    assert not (project / "data").exists()


def test_claude_is_told_of_a_finding_once_and_the_user_that_it_still_stands(turned_on, claude, provider, sender, hook):
    provider.respond = lambda _: call("fold", summary="Two.", findings=[FAULT, FAULT | _MINOR])
    reviewer = (
        Sidecar(turned_on.parent).auto().reviewer(claude.session_id, lambda t: inbox().leave_notice(os.getpid(), t))
    )
    reviewer.conversation_opened()
    messages = []
    for text in (FAULTY, FAULTY + "\n\nRATE = 10\n"):
        turned_on.write_text(text)
        claude.write(turned_on)
        reviewer.turn_ended()
        messages.append(sender().due_message())
    assert FAULT["title"] in messages[0]
    assert _MINOR["title"] not in messages[0]
    assert messages[1] is None
    answer = json.loads(hook("UserPromptSubmit", 0, prompt="Go on").communicate()[0])
    assert answer["systemMessage"].endswith("still fails: The tax is subtracted")


_MINOR = {"title": "A vague name", "line": 1, "quote": "def total(price):", "proof": None, "fix": []}
