import asyncio

import pytest

from tests.support.talk import MODELS, Talk


@pytest.fixture
def talk_to(provider):
    """Starts conversations, given the names of their models."""
    talks = []

    def start(model, **changes):
        talks.append(Talk(runner, provider, model, **changes))
        return talks[-1]

    with asyncio.Runner() as runner:
        yield start
        for talk in talks:
            runner.run(talk.client.close())


@pytest.fixture(params=MODELS)
def talk(request, talk_to):
    """A conversation on each wire in turn."""
    return talk_to(request.param)
