"""Reading a council member's prose: which parts are claims, and which option it chose."""

import re

from sidecar.core.domain.values import Stance

# A paragraph or a list's item, with the heading above it, what is indented below it and any fenced code.
_ITEM = re.compile(r"(?:#.*\n+)*\S.*(?:\n*```(?s:.*?)```|\n+[ \t].*|\n(?![-*•] |\d+[.)] |#).+)*")
_BULLET = re.compile(r"(?m)^(?:[-*•]|\d+[.)]|#+) ")
_SENTENCE_END = re.compile(r"((?<=[.!?])\s+|\n+)")
_OFFER = re.compile(
    r"let me know|feel free|(?:I )?hope (?:this|that|it) helps|(?:I'm |I'd be |I am )?(?:happy|glad) to"
    r"|would you like|do you want|want me to|shall I|should I|just (?:say|ask|tell me)"
    r"|if you(?:'d| would)? (?:want|like|need|wish|prefer)\b.{0,80}\b(?:I can|I could|I'll|I will|let me know)"
    r"|I (?:can|could) (?:also )?(?:write|draft|provide|prepare|send|share|help|put together|walk)",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:sure|certainly|of course|ok(?:ay)?|thanks|thank you|good luck|(?:great|good) question)(?: for [\w ]+)?\W*"
    r"|here(?:'s| is| are) (?:my|what I|a summary|the (?:review|findings|summary|results))[\w ]*\W*",
    re.IGNORECASE,
)
_NARRATION = re.compile(
    r"(?:I(?:'ve| have)? (?:reviewed|read|looked (?:at|through|over)|examined|went through)|let me|I'll (?:now|start))"
    r" (?!.*(?:\b(?:and|but|which|that)\b|[,;:—] )).*",
    re.IGNORECASE,
)
_STATED = re.compile(r"(?im)^[^\w\n]*(?:my |final )?(?:answer|verdict|choice)\b[*_]*(?::[*_\s]*|\s*\n\s*)(\S.*)")
_CHOOSING = r"(?i:(?:I(?:'d| would)? )?(?:choose|pick|recommend|prefer|vote for|go with|use) (?:option )?)"
_LABEL = r"(?i:option )?([A-H]|(?<= )[1-9]|(?i:yes|no))"
_NOT_A_LIST = r"(?!, (?:or |and )?[A-H](?:,| and | or ))"
_LABEL_ENDS = r"(?=$|[.,:;!)](?:\s|$)|\s*[(—–]| - | because\b| since\b| is (?:the )?(?:best|better|right)\b)"
_CHOICE = re.compile(rf"{_CHOOSING}([A-H1-9])(?![\w+#/'-]|\.\w| or | and )|{_LABEL}{_NOT_A_LIST}{_LABEL_ENDS}")


def claims_in(prose: str) -> tuple[str, ...]:
    """One for each paragraph and each item of a list, less lead-ins, offers and courtesies."""
    items = (item[0] for item in _ITEM.finditer(prose) if not re.fullmatch(r"#.*|\W+", item[0]))
    claims = [claim for item in items if (claim := without_chatter(_BULLET.sub("", item, count=2)))]
    return tuple([claim for claim in claims if not claim.rstrip("*_").endswith(":")] or claims)


def without_chatter(text: str) -> str:
    pieces = [*_SENTENCE_END.split(text), ""]
    sentences = zip(pieces[::2], pieces[1::2], strict=True)
    return "".join(sentence + gap for sentence, gap in sentences if not _is_chatter(sentence)).strip()


def _is_chatter(sentence: str) -> bool:
    plain = sentence.replace("’", "'").strip("*_ ")
    return bool(_OFFER.match(plain) or _COURTESY.fullmatch(plain) or _NARRATION.fullmatch(plain))


def stated_in(text: str) -> Stance | None:
    """What follows "Answer:" at the start of a line."""
    return stance_of(stated[1]) if (stated := _STATED.search(text)) else None


def stance_of(answer: str) -> Stance:
    return Stance(answer=answer, choice=choice_in(answer))


def choice_in(answer: str) -> str:
    """The option that it plainly opens with, as in "B, because…" or "I would choose option 2". Nothing is guessed."""
    found = _CHOICE.match(re.sub(r"[*_`\"]", "", answer.replace("’", "'")).strip().removeprefix("("))
    return (found[1] or found[2]).capitalize() if found else ""
