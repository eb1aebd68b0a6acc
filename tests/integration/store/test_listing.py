import json

from hypothesis import given
from hypothesis import strategies as st

from sidecar.core.api import Sidecar
from tests.integration.mcp_server.client import connect


def ids(cwd=None, **filters):
    return {session.id for session in Sidecar(cwd).list(all=cwd is None, **filters).sessions}


def test_search_finds_words_in_briefings_conversations_and_folds(add_session):
    cart = add_session("Check the Café's cart", "請檢查購物車的總價 and total_price()")
    tax = add_session("Tax rules", 'a "quoted" AND NEAR(x)')
    for query in ("cart", "CAFE", "購物", "車", "total_price", "chec 總價"):
        assert ids(search=query) == {cart}
    assert ids(search='"quoted" AND NEAR(') == {tax}
    assert ids(search="summed") == {cart, tax}
    assert ids(search="cart tax") == ids(search="物購") == ids(search="***") == set()


@given(st.text(st.characters(), max_size=30))
def test_any_text_is_a_valid_query(add_session, query):
    assert isinstance(Sidecar().list(all=True, search=query).sessions, list)


def test_a_repository_is_one_project_and_its_namesake_is_another(add_session, project):
    (project / ".git").mkdir()
    (project / "src").mkdir()
    ours = {add_session(), add_session(folder=project / "src")}
    other = add_session(folder=project.with_name("shop2"), status="error")
    assert ids(project) == ids(project / "src") == ours
    assert ids() == ours | {other}
    assert ids(status="Completed") == ours


def test_the_newest_fifty_are_listed_with_a_line_about_the_rest(add_session, sidecar):
    assert sidecar.listed() == []
    added = [add_session() for _ in range(52)]
    listing = sidecar("list", "--json")
    assert [session["id"] for session in json.loads(listing.stdout)] == added[:1:-1]
    assert "--limit 0" in listing.stderr
    assert len(sidecar.listed("--limit", 0)) == 52
    assert added[-1] in sidecar("list", "--all", "--limit", 1).stdout
    assert "--status must be one of" in sidecar("list", "--status", "happy", expect=1).stderr


def test_a_listing_over_mcp_says_when_there_are_more(add_session, sidecar):
    added = [add_session() for _ in range(51)]
    with connect(sidecar) as server:
        found = server.json("list")
        assert [session["id"] for session in found] == added[:0:-1]
        assert "older sessions" in found[-1]["more"]
        assert len(server.json("list", limit=51)) == len(server.json("list", limit=0)) == 51
        assert server("list", limit=-1, fails=True).startswith("limit must be")
