import pytest

from sidecar.core.commands.blob_builder import BlobBuilder
from sidecar.core.domain.errors import Refused
from sidecar.core.hosts.claude.transcripts.title import title_of
from sidecar.frontends.gui.markup import render
from tests.support.images import png
from tests.support.transcripts import Transcript


@pytest.mark.parametrize(("text", "boxes"), [("- [ ] a\n- [X] b", 2), ("[ ] a", 0), ("- `[ ] a`", 0), ("- a [ ] b", 0)])
def test_only_the_start_of_a_list_item_is_a_task(text, boxes):
    assert render(text).count("<input") == boxes


def test_a_conversation_goes_by_its_users_title_then_claudes_then_its_first_prompt(home, project):
    claude = Transcript(home, project).prompt("<command-name>/clear</command-name>").turn("Why so slow?", "A loop.")
    titles = [title_of(claude.path)]
    for kind, title in (("ai", "Speed"), ("custom", "Mine"), ("ai", "Later")):
        with claude.path.open("a") as file:
            file.write(f'{{"type":"{kind}-title","{kind}Title":"{title}"}}\n')
        titles.append(title_of(claude.path))
    assert titles == ["Why so slow?", "Speed", "Mine", "Mine"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [(png(2, 9000), "2 by 9,000 pixels"), (png(2, 2)[:-12], "damaged"), (b"GIF89a\xff", "a GIF")],
    ids=["tall", "cut", "gif"],
)
def test_an_image_is_refused_for_its_true_reason(data, reason):
    with pytest.raises(Refused, match=reason):
        BlobBuilder(str).attachments([("shot", data)])
