import shutil

import pytest

from tests.review.running import run_notes


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    return run_notes(tmp_path_factory.mktemp("review"))


@pytest.fixture
def out(finished, tmp_path):
    """A copy of the run, beside its notes."""
    shutil.copytree(finished.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / "out"
