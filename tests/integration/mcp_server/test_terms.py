"""What a worker logged reaches a caller who has no command line."""

from sidecar.core.api import Sidecar
from tests.support.provider import Call, HttpError, Reply


def test_a_capped_session_names_the_tools_that_go_on(server, provider):
    provider.script(Reply(calls=[Call("glob", {"pattern": "*"})], cost=2))
    task = server.start(maxCost=1)
    assert f"takes maxCost.\n\n**To go on:** sidecar_resume for {task} with noUi" in server("wait", taskIds=[task])
    assert server.json("status", taskId=task)["reason"].endswith("A resume takes maxCost.")
    assert server.json("read", taskId=task, mode="metadata")["reason"].endswith("A resume takes maxCost.")

    from_python = Sidecar().session(task)
    assert from_python.status().reason.endswith("A resume takes max_cost.")
    assert f"resume('{task}', window=False)" in from_python.wait().fold


def test_a_failed_session_names_the_tool_that_mends_it(server, provider):
    provider.respond = lambda request: HttpError(401)
    task = server.start()
    assert ", or run sidecar_setup." in server("wait", taskIds=[task])
    assert ", or run sidecar_setup." in server.json("status", taskId=task)["reason"]
