"""Stress scenarios, run small by the tests and at full size by benchmarks/stress.py."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil

from sidecar.core.api import Sidecar
from sidecar.core.domain import events as e
from sidecar.core.store.store import open_store
from tests.support.program import eventually
from tests.support.provider import Reply, call


def start_together(sidecar, count):
    """On a new store, all complete."""
    starts = [sidecar.popen("start", "--no-ui", "--json", "--prompt", f"Task {number}") for number in range(count)]
    outputs = [process.communicate() for process in starts]
    assert [process.returncode for process in starts] == [0] * count, outputs
    assert len({json.loads(stdout)["id"] for stdout, _ in outputs}) == count


def kill_at_random(sidecar, provider, kills, seed):
    """Kill and resume one session over and over. Each command that the model asks for writes its own number."""
    chance, numbers, store = random.Random(seed), iter(range(10**9)), open_store()
    provider.respond = lambda _: call("bash", command=f"echo {(n := next(numbers))} | tee -a ran; sleep 999 & : {n}")
    session_id = Sidecar(sidecar.project).start("Count", max_cost=10**6).id
    for _ in range(kills):
        asked = len(provider.requests)
        if chance.random() < 0.85:  # Otherwise it dies while starting up.
            provider.wait_for(asked + 1)
        time.sleep(chance.uniform(0, 0.3))
        logged = store.records(session_id)
        psutil.Process(store.session(session_id).pid).kill()
        eventually(lambda: store.session(session_id).status == "crashed")
        assert store.records(session_id)[: len(logged)] == logged
        eventually(lambda: not _alive(sidecar))
        Sidecar().resume(session_id)
    eventually((sidecar.project / "ran").exists)  # On a busy machine, every kill can come before the first command.
    provider.respond = lambda _: "Counted"
    sidecar("wait", session_id)

    ran = Counter((sidecar.project / "ran").read_text().split())
    results = [record.event for record in store.records(session_id, only=[e.ToolFinished])]
    assert set(ran.values()) == {1}, "a tool call was repeated"
    assert all(result.output.split()[0] in ran for result in results if result.outcome == "ok")
    assert provider.rejections == []
    eventually(lambda: not _alive(sidecar))
    return len(ran)


def race_abort_with_fold(sidecar, provider, rounds, seed):
    """Each session gets exactly one ending, and it is the one that its fold and its status show."""
    chance, store, statuses = random.Random(seed), open_store(), Counter()
    provider.respond = lambda request: "Summed up" if "sum up now" in request.text else Reply("Done", delay=0.2)
    for _ in range(rounds):
        asked = len(provider.requests)
        session_id = Sidecar(sidecar.project).start("Race").id
        provider.wait_for(asked + 1)
        with ThreadPoolExecutor() as pool:
            fold = pool.submit(_after, chance.uniform(0, 0.1), Sidecar().session(session_id).fold)
            abort = pool.submit(_after, chance.uniform(0, 0.3), Sidecar().session(session_id).abort)
        fold.result()
        status = abort.result().session.status
        assert [record.event.status for record in store.records(session_id, only=[e.Ended])] == [status]
        assert status in ("aborted", "complete")
        assert f"**Status:** {status}" in store.fold(session_id)
        statuses[status] += 1
    return dict(statuses)


def _after(seconds, command):
    time.sleep(seconds)
    return command()


def _alive(sidecar):
    return sidecar.processes(lambda process: process.status() != psutil.STATUS_ZOMBIE)
