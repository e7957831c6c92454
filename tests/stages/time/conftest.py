import pytest

import clinicas


@pytest.fixture(scope="session")
def timed():
    return clinicas.load(stages=["coreference", "time"])
