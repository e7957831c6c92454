import pytest

import clinicas


@pytest.fixture(scope="session")
def nlp():
    return clinicas.load()


@pytest.fixture(scope="session")
def fast():
    return clinicas.load("fast")
