import re

import pytest

from navtropy.native.intrinsics import STRIDE
from navtropy.native.texts import Texts


@pytest.mark.parametrize("stops", [b"?", b"#?", b":/?#"])
def test_a_search_stops_within_its_row_wherever_the_strides_fall(stops):
    sizes = range(2 * STRIDE + 2)
    rows = [b"\xe9" * size + tail for size in sizes for tail in (b"", b"?", b"#a?")]
    expected = [re.split(b"[%s]" % stops, row)[0] for row in rows]
    assert Texts.of(rows).until(stops).tolist() == expected
