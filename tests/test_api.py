"""The Python surface: streams, cassis, data frames, notebooks and the lookup of plugins."""

import gc
import pickle
from importlib.metadata import EntryPoint
from itertools import count, islice
from types import SimpleNamespace
from unittest.mock import Mock

import cassis
import pytest
from lxml import html

import clinicas
from clinicas import InputError, UsageError
from clinicas.pipeline import plugins
from clinicas.xmi import xmi_file
from clinicas.xmi.reading import read_xmi
from tests.support import REAL_XMI, assert_keeps, load_strictly, needs_data, select

TEXT = "🤒 No fever. She takes metformin for diabetes."


def test_pipe_reads_only_what_is_asked_for(fast):
    days = count()
    documents = islice(fast.pipe(f"No fever on day {day}." for day in days), 2)
    assert [document.text for document in documents] == ["No fever on day 0.", "No fever on day 1."]
    assert next(days) == 2


@pytest.mark.parametrize("name", ["fast", "full"])
def test_notes_give_the_same_bytes_in_a_batch_as_alone(name):
    nlp = clinicas.load(name)
    texts = [TEXT, "", "No cough. Lasix 40 mg daily since 2019.", TEXT]
    tokenized = clinicas.load("none", stages=["tokens"])(TEXT).to_xmi()
    alone = [nlp(note).to_xmi() for note in [*texts, read_xmi(tokenized)]]
    assert [document.to_xmi() for document in nlp.pipe([*texts, read_xmi(tokenized)], batch_size=3)] == alone
    twice = [clinicas.Document(TEXT)] * 2
    assert [document.to_xmi() for document in nlp.pipe(twice, batch_size=2)] == [alone[0]] * 2


def test_a_batch_of_long_notes_is_not_read_far_ahead(fast):
    days = count()
    next(fast.pipe((f"Day {day}. " + "No fever. " * 2500 for day in days), batch_size=1000))
    assert next(days) == 2


def test_a_wrong_argument_is_named(fast):
    with pytest.raises(UsageError, match="batch_size is 0"):
        fast.pipe([TEXT], batch_size=0)
    with pytest.raises(UsageError, match="several notes"):
        fast.pipe(TEXT)
    with pytest.raises(InputError, match="not float"):
        list(fast.pipe([float("nan")]))
    with pytest.raises(InputError, match="not str"):
        fast.process(TEXT)
    with pytest.raises(UsageError, match="the tables are"):
        fast(TEXT).to_dataframe("drugs")


def test_to_cas(nlp):
    (fever,) = select(nlp(TEXT).to_cas(), "textsem.SignSymptomMention")
    assert (fever.get_covered_text(), fever.polarity) == ("fever", -1)


def test_process_gives_what_a_call_gives_and_only_once(nlp):
    cas = cassis.Cas(nlp("").to_cas().typesystem, sofa_string=TEXT)
    nlp.process(cas)
    xmi = cas.to_xmi().encode()
    load_strictly(xmi)
    assert read_xmi(xmi).to_json() == read_xmi(nlp(TEXT).to_xmi()).to_json()
    nlp.process(cas)
    assert cas.to_xmi().encode() == xmi


def test_process_fills_the_callers_own_objects(nlp):
    cas = clinicas.load(stages=["entities"])(TEXT).to_cas()
    (fever,) = select(cas, "textsem.SignSymptomMention")
    assert fever.polarity == 0
    nlp.process(cas)
    assert fever.polarity == -1 and select(cas, "textsem.SignSymptomMention")[0] is fever


@needs_data
def test_process_keeps_what_ctakes_wrote():
    cas = load_strictly(REAL_XMI.read_bytes())
    before = cas.to_xmi().encode()
    clinicas.load(stages=["constituents"]).process(cas)
    assert_keeps(before, cas.to_xmi().encode())
    assert len(select(cas, "syntax.TopTreebankNode")) == len(select(cas, "textspan.Sentence"))


def test_a_cas_without_the_types_is_left_alone(fast):
    cas = cassis.Cas(sofa_string=TEXT)
    before = cas.to_xmi()
    with pytest.raises(InputError, match="must hold cTAKES' types"):
        fast.process(cas)
    assert cas.to_xmi() == before


def test_a_data_frame_tells_unnamed_notes_apart(fast):
    frame = clinicas.to_dataframe(fast.pipe(["No fever.", "", clinicas.Document("Has a cough.", "visit"), "Asthma."]))
    assert frame[["document", "text", "begin", "negated"]].to_numpy().tolist() == [
        ["1", "fever", 3, True],
        ["visit", "cough", 6, False],
        ["4", "Asthma", 0, False],
    ]
    assert fast("").to_dataframe().dtypes.equals(frame.dtypes)


def test_a_column_of_numbers_with_gaps_stays_whole(nlp):
    numbers = nlp("She takes metformin.").to_dataframe("roles").set_index("text")["mention"]
    assert (str(numbers.dtype), numbers["metformin"], numbers.isna()["She"]) == ("Int32", 0, True)


def test_a_notebook_gets_the_page_in_a_sandbox_and_a_log_gets_no_text(fast):
    document = fast(f'{TEXT} "><b>')
    frame = html.fragment_fromstring(document._repr_html_())
    assert (frame.get("sandbox"), frame.get("srcdoc")) == ("allow-scripts", document.to_html().decode())
    assert "fever" not in repr(document)


def test_a_plugin_can_be_an_engine(monkeypatch):
    stage = clinicas.Stage("assertion", ("entities",), lambda d, _: d.extras.update(seen=len(d.mentions)))
    monkeypatch.setattr(plugins, "_entry_points", lambda: {"site": SimpleNamespace(load=lambda: stage)})
    document = clinicas.load("fast", engines={"assertion": "site"})("No fever.")
    assert (document.extras, document.mentions[0].status) == ({"seen": 1}, "unassessed")


@pytest.mark.parametrize(("value", "message"), [("no_such_module:STAGE", "cannot be loaded"), ("math:pi", "must be a")])
def test_a_broken_plugin_stops_only_the_job_that_names_it(monkeypatch, value, message):
    monkeypatch.setattr(plugins, "_entry_points", lambda: {"broken": EntryPoint("broken", value, "clinicas.stages")})
    assert clinicas.load("fast")(TEXT).mentions[0].negated
    with pytest.raises(UsageError, match=message):
        clinicas.load(stages=["broken"])


def test_a_pipeline_can_be_sent_to_another_process():
    pipeline = pickle.loads(pickle.dumps(clinicas.load("full")))
    assert pipeline("No fever.").mentions[0].negated


def test_the_garbage_collector_is_left_as_it_was(nlp):
    nlp("No fever.")
    assert gc.isenabled()


@pytest.mark.parametrize(("options", "n_parses"), [({}, 1), ({"replace": ["assertion"]}, 2)])
def test_a_batch_of_xmi_is_parsed_once_and_once_more_without_the_replaced_layers(monkeypatch, options, n_parses):
    xmi = clinicas.load("fast", stages=["entities"])(TEXT).to_xmi()
    parse = Mock(wraps=xmi_file.parse_xmi)
    monkeypatch.setattr(xmi_file, "parse_xmi", parse)
    for document in clinicas.load("fast", **options).pipe(map(read_xmi, [xmi] * 10), batch_size=10):
        document.to_xmi()
    assert parse.call_count == 10 * n_parses
