import os
import time

from sidecar.core.context.fit import Limits
from sidecar.core.hosts.claude.transcripts.fork import fork_conversation
from sidecar.core.hosts.claude.transcripts.locate import Caller, find_parent
from tests.support.transcripts import Transcript


def forked(project):
    fitted, _ = fork_conversation(find_parent(Caller(project)), Limits(80_000), str)
    return "".join(fitted.parts)


def work(transcript, calls):
    for number in range(calls):
        transcript.bash(f"step {number}", "ok")
    return transcript


def test_every_prompt_and_the_summary_outlast_any_number_of_calls(home, project):
    transcript = Transcript(home, project).turn("OPENING", "OK").compact("SUMMARY")
    for number in range(4):
        work(transcript.prompt(f"TASK {number}"), 700)
    text = forked(project)
    places = [text.index(words) for words in ("OPENING", "SUMMARY", "TASK 0", "TASK 1", "TASK 2", "TASK 3")]
    assert places == sorted(places)


def test_the_summary_outlasts_the_default_number_of_turns(home, project):
    transcript = Transcript(home, project).turn("OPENING", "OK").compact("SUMMARY")
    for number in range(55):
        transcript.turn(f"Question {number}", "Answer")
    assert "SUMMARY" in forked(project)
    assert "OPENING" in forked(project)


def test_the_request_being_worked_on_outlasts_a_compaction_in_its_turn(home, project):
    transcript = work(Transcript(home, project).turn("OPENING", "OK").prompt("MAIN TASK"), 3)
    work(transcript.compact("SUMMARY"), 2)
    assert "MAIN TASK" in forked(project)


def test_a_projects_own_conversation_beats_a_newer_one_above_it_or_one_with_only_a_command(home, project):
    own = Transcript(home, project).turn("Ours", "OK")
    os.utime(own.path, (0, time.time() - 600))
    Transcript(home, project.parent).turn("Unrelated", "OK")
    Transcript(home, project).user("<command-name>/exit</command-name>").user(
        "<local-command-stdout>Bye</local-command-stdout>"
    )
    assert find_parent(Caller(project)).session_id == own.session_id
