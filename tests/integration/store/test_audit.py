import pytest

from sidecar.core.api import Sidecar


@pytest.mark.parametrize(
    ("damage", "place"),
    [
        ("UPDATE events SET payload = replace(payload, 'fine', 'bad')", "event 3 (ModelReplied) was changed"),
        ("UPDATE events SET actor = 'gui' WHERE seq = 2", "event 2 (ModelAsked) was changed"),
        ("DELETE FROM events WHERE seq = 2", "event 2 is missing"),
        ("DELETE FROM events WHERE seq = 5", "event 5 is missing"),
        ("DELETE FROM events", "all its events are missing"),
        ("UPDATE blobs SET data = x'00'", "of event 1 was changed"),
        ("DELETE FROM blobs", "of event 1 is missing"),
    ],
)
def test_damage_to_the_log_is_named_and_a_rebuild_does_not_hide_it(add_session, sql, damage, place):
    session = add_session()
    sql(damage)
    Sidecar().rebuild()
    for scope in (None, session):
        problem = Sidecar().verify(scope).problems[0]
        assert session in problem
        assert place in problem


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE sessions SET status = 'error'",
        "UPDATE sessions SET fold = 'Forged'",
        "UPDATE sessions SET state = 'junk'",
        "UPDATE search SET text = 'other'",
        "DELETE FROM sessions",
        "DELETE FROM blob_uses",
    ],
)
def test_a_projection_that_differs_from_the_log_is_named_and_can_be_rebuilt(add_session, sql, damage):
    session = add_session()
    fold = Sidecar().session(session).read()
    sql(damage)
    assert session in Sidecar().verify().problems[0]
    Sidecar().rebuild()
    assert Sidecar().verify().problems == []
    assert Sidecar().session(session).read() == fold


def test_dropped_projections_are_rebuilt(add_session, sql, sidecar):
    session = add_session()
    sql("DROP TABLE sessions; DROP TABLE search; DROP TABLE blob_uses")
    assert "--rebuild" in sidecar("list", expect=1).stderr
    sidecar("replay", "--rebuild", "--verify")
    assert [found.id for found in Sidecar().list(all=True, search="fine").sessions] == [session]


def test_a_failed_verify_exits_non_zero(add_session, sql, sidecar):
    session = add_session()
    sql("DELETE FROM events WHERE seq = 2")
    assert "event 2 is missing" in sidecar("replay", session, "--verify", expect=1).stdout
