"""What a fork or a message says to the model, whichever engine carries it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sidecar.core.context.orientation import orientation_text
from sidecar.core.context.shrink_rendered import shrink
from sidecar.core.domain import events as e
from sidecar.core.domain.values import Part


@dataclass(frozen=True)
class Media:
    data: bytes
    media_type: str


Content = list[str | Media]
ReadBlob = Callable[[str], bytes]


def content_of(parts: Iterable[Part], blob: ReadBlob) -> Content:
    content: Content = []
    for part in parts:
        if part.name:
            content.append(f"[Attached: {part.name}]")
        data = blob(part.blob)
        content.append(data.decode() if part.media_type == "text/plain" else Media(data, part.media_type))
    return content


def opening_message(fork: e.Forked, blob: ReadBlob, context_chars: int | None = None) -> Content:
    background = content_of(fork.context.parts, blob)
    if context_chars is not None and background:
        text = shrink("\n".join(piece for piece in background if isinstance(piece, str)), context_chars)
        background = [text or "[The background was left out to fit the window.]"]
    orientation = filter(None, [orientation_text(fork)])
    return [*background, *content_of(fork.attachments, blob), *orientation, f"# Briefing\n\n{fork.briefing}"]


def message_content(message: e.MessageSent, blob: ReadBlob) -> Content:
    text = message.text if message.kind == "user" else f"[Sidecar: {message.text}]"
    return [*content_of(message.parts, blob), *([text] if text else [])]


def as_text(content: Content) -> str:
    return "\n\n".join(
        piece if isinstance(piece, str) else f"[{piece.media_type}, {len(piece.data):,} bytes]" for piece in content
    )
