"""Shortening text. Both ends stay: output says what it is at the start and how it went at the end."""

from sidecar.core.context.tokens import estimate_tokens


def omission(characters: int) -> str:
    return f"[… {characters:,} characters left out …]"


def clip(text: str, max_chars: int) -> str:
    """At most `max_chars` characters, the marker included."""
    if len(text) <= max_chars:
        return text
    kept = max_chars - len(omission(len(text))) - 2
    if kept < 2:
        return text[: max_chars - 1] + "…" if max_chars > 0 else ""
    tail = kept // 2
    return f"{text[: kept - tail]}\n{omission(len(text) - kept)}\n{text[-tail:]}"


def clip_tokens(text: str, max_tokens: int) -> str:
    clipped = clip(text, max_tokens * 4)
    while (tokens := estimate_tokens(clipped)) > max_tokens:
        clipped = clip(text, len(clipped) * max_tokens // tokens - 1)
    return clipped
