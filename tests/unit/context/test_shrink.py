from hypothesis import given
from hypothesis import strategies as st

from sidecar.core.context.shrink_rendered import shrink

ENTRIES = st.tuples(st.sampled_from(["User", "Claude", "Claude calls Bash"]), st.integers(0, 3000))


@given(st.lists(ENTRIES, max_size=30), st.integers(0, 40_000))
def test_a_background_fits_and_keeps_every_prompt_whole_while_they_have_room(entries, room):
    texts = [f"⟦{title}⟧\n{number} {'x' * size}" for number, (title, size) in enumerate(entries)]
    text = "\n\n".join(["⟦The conversation so far⟧", *texts, "⟦End of the conversation⟧"])
    shrunk, prompts = shrink(text, room), [each for each in texts if each.startswith("⟦User⟧")]
    assert len(shrunk) <= room
    assert shrunk == text or len(text) > room
    if sum(len(prompt) + 30 for prompt in prompts) + 100 < room:
        assert all(prompt in shrunk for prompt in prompts)
