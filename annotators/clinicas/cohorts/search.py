"""Answers a query, and writes the cohort's file."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from clinicas.cohorts.matching import STATUSES, Matches, Patient, Scope, find_matches, patient_of
from clinicas.cohorts.notes import records_of_notes
from clinicas.cohorts.records import Records, Selection
from clinicas.cohorts.runs import Run, is_run
from clinicas.cohorts.statuses import settle_statuses
from clinicas.cohorts.terms import Term, read_criterion
from clinicas.config.settings import EMBEDDED
from clinicas.errors import InputError, UsageError
from clinicas.pipeline.job import Job
from clinicas.pipeline.job_file import read_job
from clinicas.results.manifest import Manifest, manifest_beside
from clinicas.results.replacing import replacing_file
from clinicas.terminology.hierarchy import open_hierarchy
from clinicas.writers.csv_text import safe_csv

PIPELINE = "clinical"
_SENTENCES_PER_TERM = 3


class Member(NamedTuple):
    """A patient who matches: a row of the cohort's file.

    Attributes:
        patient: The patient or, for a note that has none, the document's name.
        notes: How many notes hold evidence.
        first_date: The earliest date of those notes.
        last_date: The latest.
        evidence: The latest sentences for each term, one on each line, after the term, the document and its date.
    """

    patient: str
    notes: int
    first_date: datetime.date | None
    last_date: datetime.date | None
    evidence: str


@dataclass(frozen=True)
class Cohort:
    """The answer to a query.

    Attributes:
        members: The patients who match, in the order of their names.
        included: What each of the wanted terms meant and found.
        excluded: The same for the terms that rule a patient out.
        n_patients: How many patients were searched.
        n_notes: How many notes were searched.
        n_undated: How many more were left out, because the query has a date range and they have no date.
        n_failed: How many notes or files could not be read or annotated, now or in the run.
    """

    members: list[Member] = field(repr=False)
    included: list[Matches]
    excluded: list[Matches]
    n_patients: int
    n_notes: int
    n_undated: int
    n_failed: int

    @property
    def patients(self) -> list[str]:
        """The members' names."""
        return [member.patient for member in self.members]

    def to_dataframe(self) -> Any:
        """Returns the members as a pandas data frame, with the columns of the cohort's file."""
        import pandas

        return pandas.DataFrame(self.members, columns=Member._fields)


def cohort(
    inputs: str | Path | Iterable[str | Path],
    terms: str | Iterable[str],
    without: str | Iterable[str] = (),
    *,
    output: str | Path | None = None,
    status: str | Iterable[str] = (),
    since: str | datetime.date | None = None,
    until: str | datetime.date | None = None,
    pipeline: str | Path = PIPELINE,
    workers: int | None = None,
    engines: Mapping[str, str] | None = None,
    **options: Any,
) -> Cohort:
    """Finds the patients who have all of some terms and none of others, as `clinicas cohort` does.

    Args:
        inputs: Notes, or the folders of finished runs, which are not annotated again.
        terms: What a patient must have: each a name, a code, a threshold such as `A1c > 9`, or `@FILE` for a value set.
            ` OR ` joins alternatives.
        without: Terms that rule a patient out.
        output: A CSV file to write.
        status: The statuses that count. By default they are `current`, `past` and `resolved`; for a drug, `current`.
        since: Search only the notes of this date or later.
        until: Search only the notes of this date or earlier.
        pipeline: What to annotate notes with.
        workers: How many processes to use; one per core by default.
        engines: For a stage's name, the engine to use in place of the pipeline's.
        **options: The command's other options, such as `patient_column="mrn"` or `dictionaries=["embedded", "local"]`.

    Returns:
        The matching patients, with their evidence and what each term matched.

    Raises:
        UsageError: A term is unknown or ambiguous, an option is wrong, or writing `output` would lose a file.
        InputError: A run's file is damaged, or no note could be read.
    """
    job = read_job(pipeline).updated(inputs=inputs, **options).with_engines(engines or {})
    scope = scope_of(status, since, until)
    return find_cohort(job, _listed(terms), _listed(without), scope, Path(output) if output else None, workers)


def _listed(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def scope_of(status: str | Iterable[str], since: object, until: object) -> Scope:
    """Checks a query's statuses, which commas may divide, and its dates. Raises UsageError."""
    statuses = frozenset(word.strip().lower() for words in _listed(status) for word in words.split(","))
    if unknown := sorted(statuses.difference(STATUSES)):
        raise UsageError(f"there is no status '{unknown[0]}'; the statuses are {', '.join(STATUSES)}")
    first, last = _date(since, "-01-01"), _date(until, "-12-31")
    if first and last and first > last:
        raise UsageError(f"the date range starts on {first}, after it ends on {last}; swap the dates")
    return Scope(statuses, first, last)


def _date(given: object, day_of_year: str) -> datetime.date | None:
    """Reads an ISO date, or a year, which stands for the given day in it."""
    text = f"{given}{day_of_year}" if len(str(given)) == len("2024") else str(given)
    try:
        return None if given is None else datetime.datetime.fromisoformat(text).date()
    except ValueError:
        raise UsageError(f"'{given}' is not a date; write it as year, month and day, such as 2024-01-31") from None


def find_cohort(
    job: Job, wanted: Sequence[str], unwanted: Sequence[str], scope: Scope, output: Path | None, workers: int | None
) -> Cohort:
    """Does what `cohort` does, for a job that is already made. The terms and the output are checked first."""
    if not wanted:
        raise UsageError("a cohort needs at least one term, such as diabetes")
    if workers is not None and workers < 1:
        raise UsageError("a query needs at least one worker")
    runs = [Run(path) for path in job.inputs if is_run(path)]
    dictionaries = _dictionaries(job, runs)
    hierarchy = open_hierarchy(dictionaries)
    criteria = [read_criterion(text, hierarchy) for text in [*wanted, *unwanted]]
    terms = [term for criterion in criteria for term in criterion]
    selection = Selection(frozenset().union(*(term.keys | term.broader_keys for term in terms)), dictionaries)
    with ExitStack() as stack:
        manifest = stack.enter_context(_checked_manifest(output)) if output else None
        inputs = _read_inputs(replace(job, excluded=(output,) if output else ()), runs, terms, selection, workers)
        for records in inputs:
            settle_statuses(records, hierarchy)
        found = [[find_matches(term, inputs, selection, scope) for term in criterion] for criterion in criteria]
        result = _combine(found[: len(wanted)], found[len(wanted) :], inputs, scope)
        if output and manifest:
            with replacing_file(output, manifest) as file:
                file.write(safe_csv([Member._fields, *result.members]))
    return result


def _dictionaries(job: Job, runs: list[Run]) -> tuple[Path, ...]:
    """A run is searched with its own dictionaries, unless others are given. Ours adds its hierarchy to any."""
    chosen = job.dictionaries
    if chosen == (EMBEDDED,):
        chosen = tuple(path for run in runs for path in run.dictionaries)
        if lost := [path for path in chosen if path != EMBEDDED and not path.exists()]:
            raise UsageError(f"the run used the dictionary {lost[0]}, which is gone; name its place with --dictionary")
    return tuple(dict.fromkeys([EMBEDDED, *chosen]))


def _checked_manifest(output: Path) -> Manifest:
    if output.suffix.lower() != ".csv":
        raise UsageError(f"a cohort is a CSV file, so {output} must end in .csv")
    if not output.absolute().parent.is_dir():
        raise UsageError(f"there is no folder {output.parent}")
    try:
        manifest = Manifest(manifest_beside(output), "cohort")
    except UsageError:
        raise UsageError(
            f"{output} is the result of another command, and would be lost; choose another output"
        ) from None
    with ExitStack() as stack:
        stack.enter_context(manifest).check(output.name)
        stack.pop_all()
    return manifest


def _read_inputs(
    job: Job, runs: list[Run], terms: list[Term], selection: Selection, workers: int | None
) -> list[Records]:
    notes = tuple(path for path in job.inputs if not is_run(path))
    for path in notes:
        if any(path.exists() and output.exists() and path.samefile(output) for output in job.excluded):
            raise UsageError(f"{path} is an input, and would be lost; choose another output")
        if path.is_file() and path.stem in ("mentions", "sentences", "documents") and is_run(path.parent):
            raise UsageError(f"{path} is one file of a run; give its folder, {path.parent}")
    needs_smoking = any(not term.keys for term in terms)
    inputs = [run.records(selection, workers, needs_smoking=needs_smoking) for run in runs]
    if notes:
        inputs.append(records_of_notes(replace(job, inputs=notes), selection, workers))
    if not any(records.notes for records in inputs):
        raise InputError("no note could be read, so there is no cohort")
    return inputs


def _combine(wanted: list[list[Matches]], unwanted: list[list[Matches]], inputs: list[Records], scope: Scope) -> Cohort:
    def patients_of(alternatives: list[Matches]) -> set[Patient]:
        return {patient for matches in alternatives for patient in matches.hits}

    notes = [(number, note) for number, records in enumerate(inputs) for note in records.notes.values()]
    n_undated = sum(not note.date for _, note in notes) if scope.since or scope.until else 0
    if n_undated == len(notes):
        raise UsageError("no note has a date, so none is in the range; annotate with --date-column or --note-date")
    searched = [patient_of(note, number) for number, note in notes if scope.has_date(note.date)]
    patients = set.intersection(*map(patients_of, wanted)).difference(*map(patients_of, unwanted))
    included = [matches for alternatives in wanted for matches in alternatives]
    return Cohort(
        members=[_member(patient, included) for patient in sorted(patients)],
        included=included,
        excluded=[matches for alternatives in unwanted for matches in alternatives],
        n_patients=len(set(searched)),
        n_notes=len(searched),
        n_undated=n_undated,
        n_failed=sum(records.n_failed for records in inputs),
    )


def _member(patient: Patient, terms: list[Matches]) -> Member:
    notes = {hit.note for matches in terms for hit in matches.hits.get(patient, ())}
    dates = [note.date for note in notes if note.date]
    lines = [line for matches in terms for line in islice(_evidence(patient, matches), _SENTENCES_PER_TERM)]
    return Member(patient[0], len(notes), min(dates, default=None), max(dates, default=None), "\n".join(lines))


def _evidence(patient: Patient, matches: Matches) -> Iterator[str]:
    """Yields the latest sentences first. One that was copied from note to note is given once."""
    hits = matches.hits.get(patient, [])
    seen = set()
    for hit in sorted(hits, key=lambda h: (-h.note.date.toordinal() if h.note.date else 0, h.note.document, h.begin)):
        if hit.sentence not in seen:
            seen.add(hit.sentence)
            place = f"{hit.note.document}, {hit.note.date}" if hit.note.date else hit.note.document
            yield f"{matches.term.lstrip('@')} [{place}]: {hit.evidence()}"
