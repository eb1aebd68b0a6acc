"""What a reviewer is sent of Claude's conversation. More than this makes models miss more; `recall` has the rest."""

from collections.abc import Iterable
from dataclasses import replace

from sidecar.core.context.entries import Answer, Entry, Prompt, Summary, ToolUse
from sidecar.core.context.limits import clip

MOST_CLOSING_WORDS = 3
QUESTION_CHARS = 800
_EDITING_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_PLAN_TOOL = "ExitPlanMode"


def requests_and_claims(newest_first: Iterable[Entry]) -> list[Entry]:
    """Oldest first: all that the user said, and Claude's closing words back to the last turn in which it edited.

    Of earlier turns it keeps a closing question, without which the user's "Yes" asks for nothing.
    """
    kept: list[Entry] = []
    answers_left, turn_has_answer, has_edited, has_plan = MOST_CLOSING_WORDS, False, False, False
    for entry in newest_first:
        if isinstance(entry, Prompt):
            kept.append(entry)
            answers_left, turn_has_answer = 0 if has_edited else answers_left, False
        elif isinstance(entry, Answer) and not turn_has_answer:
            if answers_left:
                kept.append(entry)
            elif "?" in entry.text.strip().rpartition("\n\n")[2]:
                kept.append(replace(entry, text=clip(entry.text, QUESTION_CHARS)))
            answers_left, turn_has_answer = max(0, answers_left - 1), True
        elif isinstance(entry, ToolUse):
            has_edited = has_edited or entry.name in _EDITING_TOOLS
            is_agreed_plan = entry.name == _PLAN_TOOL and not (entry.failed or entry.pending or has_plan)
            has_plan = has_plan or is_agreed_plan
            if is_agreed_plan or entry.name == "AskUserQuestion" or entry.rejected:
                kept.append(entry)
        elif isinstance(entry, Summary):
            kept.append(entry)
    # A summary matters only where the turns that it retells are in another file.
    return [entry for entry in reversed(kept) if not isinstance(entry, Summary) or entry is kept[-1]]


def latest_plan(newest_first: Iterable[Entry]) -> str | None:
    """Claude Code gives it to the tool that presents it, or has Claude write it to its folder of plans."""
    for entry in newest_first:
        if isinstance(entry, ToolUse):
            path = str(entry.arguments.get("file_path", "")).replace("\\", "/")
            is_plan_file = entry.name == "Write" and "/.claude/plans/" in path
            plan = entry.arguments.get("plan" if entry.name == _PLAN_TOOL else "content" if is_plan_file else "")
            if isinstance(plan, str) and plan.strip():
                return plan
    return None
