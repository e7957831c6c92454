"""All that an option does follows from its one declaration."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from clinicas import UsageError, load
from clinicas.batch.digests import installed_digests, job_digests
from clinicas.config.options import declared, limit, option
from clinicas.config.settings import RESOURCES
from clinicas.pipeline.job import PIPELINE_OPTIONS, Job
from clinicas.pipeline.job_file import parse_job, write_job


@dataclass(frozen=True, kw_only=True)
class LargerJob(Job):
    colour: str = option("red", "NAME", "a new option")
    word_list: Path | None = option(None, "FILE", "a new path", Path)
    max_words: int = limit(5, "N", "a new limit")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_new_option_makes_a_run_stale_unless_it_is_a_limit(fast):
    def digests(**options):
        return job_digests(LargerJob().updated(**options), fast)

    assert digests(colour="blue") != digests() == digests(max_words=9)
    Path("a.txt").write_text("one")
    Path("b.txt").write_text("one")
    before = digests(word_list="a.txt")
    assert before == digests(word_list="b.txt") != digests()
    Path("a.txt").write_text("two")
    assert digests(word_list="a.txt") != before


def test_every_folder_of_resources_is_digested():
    folders = {path.name for path in RESOURCES.iterdir() if path.is_dir()} - {"__pycache__"}
    assert installed_digests().keys() == folders | {"code"}


def test_paths_become_absolute_and_names_stay():
    Path("colorectal").mkdir()
    Path("model").mkdir()
    job = LargerJob().updated(word_list="a.txt", spacy_model="model", template="colorectal", inputs="-")
    job = job.updated(dictionaries=["embedded", "local"]).with_absolute_paths()
    assert (job.word_list, job.spacy_model) == (Path.cwd() / "a.txt", str(Path.cwd() / "model"))
    assert job.dictionaries == (Path("embedded"), Path.cwd() / "local")
    assert (job.template, job.inputs) == ("colorectal", (Path("-"),))


def test_a_job_file_in_another_folder_names_the_same_files():
    for folder in ("model", "out"):
        Path(folder).mkdir()
    job = Job().updated(template="my.toml", spacy_model="model", cues=["a.tsv", "b.tsv"], inputs="notes")
    assert parse_job(write_job(job, Path("out")), Path.cwd() / "out") == job.with_absolute_paths()


def test_load_takes_each_option_of_a_pipeline_and_no_other():
    defaults = {item.field: item.default for item in declared(Job) if item.field in PIPELINE_OPTIONS}
    assert load("fast", **defaults).settings == load("fast").settings
    settings = load("fast", date_order="dmy", minimum_span=5).settings
    assert (settings.date_order, settings.lookup.minimum_span) == ("dmy", 5)
    with pytest.raises(UsageError, match=r"load has no option 'text_column'; its options are .*cues"):
        load("fast", text_column="body")
