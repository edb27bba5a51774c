"""A few inputs of `support/fuzz.py` for each reader."""

import pytest
from support import fuzz
from support.runs import workspace  # noqa: F401


@pytest.mark.parametrize("reader", fuzz.READERS)
def test_a_mutated_file_is_read_or_refused(reader):
    assert any([fuzz.attempt(reader, seed) for seed in range(100)])  # noqa: C419 (every seed is tried)
