"""Why a fix does not apply is logged as data, and told to the reviewer in words."""

from sidecar.core.api import Sidecar
from sidecar.core.domain.review import FixError
from tests.integration.review.shop import FIX, finding, fold


def test_a_fix_that_fits_several_places_says_where(review, provider):
    claims = fold(finding(proof=None, fix=[FIX[0] | {"old_string": "price"}]))
    provider.script(claims, claims)
    result = review()
    words = "cart.py: old_string is in the file several times, at lines 1, 2. Add the lines around it."
    assert result["findings"][0]["fixError"] == words
    assert words in provider.requests[1].tool_results[-1]
    logged = Sidecar().session(result["id"]).review().findings[0].fix_error
    assert logged == FixError(why="ambiguous", path="cart.py", lines=(1, 2))
