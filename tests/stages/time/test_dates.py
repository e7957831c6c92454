"""The `date` attribute, on mentions and dates that are marked by hand, so that no model's guess is tested."""

import random
import re
from datetime import date, timedelta

import pytest

import clinicas
from benchmarks.date_scores import judge
from clinicas import Document
from clinicas.config.settings import Settings
from clinicas.document.annotations import Attribute, Mention, Span
from clinicas.stages.time.dates import add_dates
from clinicas.xmi.reading import read_xmi
from tests.support import random_note

# A Wednesday.
TODAY = date(2024, 3, 20)
_MARK = re.compile(r"<([^<>:]+):(\w+)(?::(\w+))?>|\{([^{}]+)\}|=([\d.]+)")


def dated(marked, today=TODAY, order=None):
    """Returns each mention's dates. `<words:group:flag>` is a mention, `=5` its result, and `{words}` its date.

    A date belongs to the last mention before it, or else to the first.
    """
    text, mentions, spans, done = "", [], [], 0
    for mark in _MARK.finditer(marked):
        text += marked[done : mark.start()]
        words, done = mark[1] or mark[4] or mark[5], mark.end()
        edges = len(text), len(text) + len(words)
        text += words
        if mark[1]:
            mentions.append(Mention(*edges, words, mark[2], polarity=1, **({mark[3]: True} if mark[3] else {})))
        elif mark[4]:
            spans.append((Span(*edges), max(0, len(mentions) - 1)))
        else:
            mentions[-1].attributes = (Attribute(*edges, words, "value", words),)
    document = Document(text + marked[done:])
    document.date, document.mentions = today, mentions
    add_dates(document, Settings(date_order=order), [s for s, _ in spans], [(s, mentions[n]) for s, n in spans])
    assert all(document.text[a.begin : a.end] == a.text for mention in mentions for a in mention.attributes)
    return [" ".join(a.value for a in mention.attributes if a.kind == "date") for mention in mentions]


@pytest.mark.parametrize(
    ("words", "past", "planned"),
    [
        ("3/15", "2024-03-15", "2024-03-15"),
        ("3-28", "2024-03-28", "2024-03-28"),
        ("on 9/15", "2023-09-15", "2024-09-15"),
        ("Sat", "2024-03-16", "2024-03-23"),
        ("on Thursday", "2024-03-14", "2024-03-21"),
        ("in Nov", "2023-11", "2024-11"),
        ("in the summer", "2023-SU", "2024-SU"),
        ("Christmas Eve", "2023-12-24", "2024-12-24"),
    ],
)
def test_the_status_gives_the_direction(words, past, planned):
    assert dated(f"<CT:procedure> {{{words}}}") == [past]
    assert dated(f"<CT:procedure:planned> {{{words}}}") == [planned]


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("2009", "2009"),
        ("'19", "2019"),
        ("6/98", "1998-06"),
        ("Jun-2017", "2017-06"),
        ("in the 90s", "1990/1999"),
        ("Mar-Jul 2019", "2019-03/2019-07"),
        ("2/28 - 3/2", "2024-02-28/2024-03-02"),
        ("yest", "2024-03-19"),
        ("last nite", "2024-03-19"),
        ("this AM", "2024-03-20"),
        ("last yr", "2023"),
        ("2/52 ago", "2024-03-06"),
        ("a fortnight ago", "2024-03-06"),
        ("in 4/52", "2024-04-17"),
        ("in 2 wks", "2024-04-03"),
        ("___", ""),
        ("at 8 am", ""),
        ("2/30", ""),
    ],
)
def test_shorthand(words, value):
    assert dated(f"<CT:procedure> {{{words}}}.") == [value]


@pytest.mark.parametrize(
    ("text", "order", "value"),
    [
        ("<CT:procedure> {06/11/2014}", None, "2014"),
        ("<CT:procedure> {6/11}", None, ""),
        ("<CT:procedure> {06/11/2014}", "dmy", "2014-11-06"),
        ("<CT:procedure> {06/11/2014}. Seen on 25/12/2023.", None, "2014-11-06"),
        ("<CT:procedure> {06/11/2014}. Seen on 25/12/2023 and on 12/26/2023.", None, "2014"),
        ("<Barthel:lab> {7/20}. <CT:procedure> {12/3}", None, ""),
        ("<CT:procedure> {3/11}", None, "2024-03-11"),
        ("<CT:procedure> {2/3}", None, ""),
    ],
)
def test_the_order_of_month_and_day_is_never_assumed(text, order, value):
    assert dated(text, order=order)[-1] == value


def test_without_the_notes_date_a_value_stays_relative():
    assert dated("<CT:procedure> {yesterday}, <MRI:procedure> {3/15}", today=None) == ["DOC-P1D", "XXXX-03-15"]
    assert dated("Date: 2024-03-01\n<CT:procedure> {yesterday}", today=None) == ["2024-02-29"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Labs {3/18}: <Na:lab> 131, <K:lab> 5.6. Gave <Lasix:drug>, <Mg:lab> 2", ["2024-03-18"] * 2 + [""] * 2),
        ("3/17: <Na:lab> 131\n3/18: <Na:lab> 135\n<K:lab> 4", ["2024-03-17", "2024-03-18", ""]),
        ("- 10/19/23: <CT:procedure> with a <mass:finding>", ["2023-10-19", ""]),
        ("<HTN:disorder>, <CABG:procedure> in 2019, <gout:disorder>", ["", "2019", ""]),
        ("<TAH:procedure>/<BSO:procedure> {2020}, <EGD:procedure>", ["2020", "2020", ""]),
        ("She had <cancer:disorder>. She died in {1998}.", [""]),
        ("She had a <colectomy:procedure>. That was in {1998}.", ["1998"]),
        ("Clinic on {3/28}. Repeat <CBC:lab:planned> in 2 weeks.", ["2024-04-03"]),
        ("Two <falls:finding> in 2 weeks.", [""]),
        ("Admit date: 3/15/2024\n<Fell:finding> {2 days PTA}.", ["2024-03-13"]),
        ("<Pacemaker:device> 2019, <CXR:procedure> 2/14: clear. <BiPAP:procedure> 12/5.", ["2019", "2024-02-14", ""]),
        ("She was well until {Saturday}, when she had a <stroke:disorder>.", ["2024-03-16"]),
        ("<CT:procedure:planned> {next March}", ["2025-03"]),
        ("<Rash:finding> began {2  days ago}.", ["2024-03-18"]),
        ("<CT:procedure> was 3{/15}.", ["2024-03-15"]),
        ("{POD 2} <open repair:procedure>", ["2024-03-18"]),
        ("<FEV1:lab> =1.4 ({last year} 1.9)", [""]),
        ("Date: {2024-03-20}\nShe had a <colectomy:procedure>.", [""]),
        ("{0730} - <pain:finding>\n{1930} - <fever:finding>", ["", ""]),
        (
            "      1/14/24   3/15/24\n<Hgb:lab>   9.1   =10.2\n<Plt:lab>   =88    --\n<WBC:lab>   =4.1\n",
            ["2024-03-15", "2024-01-14", ""],
        ),
        ("{POD 2} s/p <colectomy:procedure>. <Drain:device> out on {POD 4}.", ["2024-03-18", "2024-03-22"]),
        ("{pod#3} L <BKA:procedure>", ["2024-03-17"]),
        ("<Colectomy:procedure> on {2/14/24}. <Ileus:disorder> on {POD 4}.", ["2024-02-14", "2024-02-18"]),
    ],
)
def test_layout(text, values):
    assert dated(text) == values


@pytest.mark.parametrize(
    "text",
    [
        "<Confusion:finding> 2/2 uremia",
        "<CPAP:procedure> {12/6} at night",
        "a {3/6} holosystolic <murmur:finding>",
        "where {4/4} <cultures:lab> grew yeast",
        "<Stent:device:history> {8/17}",
        "<Tumour:disorder> in one node ({1/28/38})",
        "<Platelets:lab> {11-14-39}",
        "Off pressors at 1745, <extubated:procedure> {1950}",
        "<Lithium:drug> {aug} later",
        "<Creatinine:lab> =2.4, up from 1.1 in {January}",
        "<MMSE:lab> =19 (26 in {June})",
        "<Cough:finding> is worse than {yesterday}",
        "<Gastrectomy:procedure>\n- adjuvant therapy {1/2020-6/2021}",
        "The <hernia:disorder> was repaired on {3/15}",
        "<Reflux:disorder>, pump placed {2016}",
        "<Naltrexone:drug> refilled. Last drink {May 2023}",
        "<Echo:procedure> was poor, repeat on {4/9}",
        "<Resection:procedure> -> {2/2022} relapse",
        "On <anastrozole:drug>\n{5/2020 - 7/2021} Chemotherapy",
        "<Dialysis:procedure> {Tuesday}, Thursday and Saturday",
        "<BP:lab> 120/70. Last week he felt well.",
    ],
)
def test_no_date_is_better_than_a_wrong_one(text):
    assert dated(text, order="mdy") == [""]


def test_the_headers_date_shows_the_order_of_month_and_day():
    assert dated("Date: 2024-10-06\n<CT:procedure> {10/4}", today=None) == ["2024-10-04"]


@pytest.mark.parametrize("words", ["more than 20 years ago", "over ten yrs ago", ">5 years ago", "30+ years ago"])
def test_a_bound_gives_no_year(words):
    assert dated(f"<Tonsillectomy:procedure> {{{words}}}") == ["DOC-PXY"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("<Lobectomy:procedure> for <carcinoid:disorder> in {2012}", ["2012", "2012"]),
        ("<Humira:drug> for his <psoriasis:disorder> in {2012}", ["2012", ""]),
        ("In {2021} the <colitis:disorder> was complicated by a <stricture:disorder>", ["", "2021"]),
        ("<Sunitinib:drug> 3/2019-8/2020, then <nivolumab:drug>", ["2019-03/2020-08", ""]),
        ("<Whipple:procedure> + left partial <nephrectomy:procedure> {2015}", ["2015", "2015"]),
        ("<Gout:disorder>\t04/2019\t06/2021", ["2019-04"]),
        ('3/17/24 <Na:lab> =131\n  "  <K:lab> =4.0\n\t<Cl:lab> =99\n<Mg:lab> =2', ["2024-03-17"] * 3 + [""]),
        ("She is 5 days out from a <myomectomy:procedure>", ["2024-03-15"]),
        ("<Fracture:disorder> {last February}. <MRI:procedure:planned> {next Thursday}", ["2023-02", "2024-03-28"]),
        ("The <rash:finding> that we saw on Monday has gone.", ["2024-03-18"]),
        ("<Biopsy:procedure>\n- <Gemcitabine:drug> + <cisplatin:drug> 2/2021-8/2021", ["", *["2021-02/2021-08"] * 2]),
        ("Labs {3/18}: <Na:lab> =131 (nadir 120 on 3/15), <K:lab> =4", ["2024-03-18", "2024-03-18"]),
        ("- <PET:procedure> {3/2019}\n- 5/2020 <lobectomy:procedure>", ["2019-03", "2020-05"]),
        ("<Keflex:drug> through 3/27", ["2024-03-27"]),
        ("<Mammogram:procedure> was due in {June}", ["2023-06"]),
        ("Moved here in {2012} and has <asthma:disorder>", [""]),
        ("On 3/14/24 she had a <seizure:finding>.", ["2024-03-14"]),
    ],
)
def test_whose_date_it_is(text, values):
    assert dated(text) == values


@pytest.mark.parametrize("seed", range(10))
def test_a_recent_day_is_read_rightly_amid_noise(seed):
    generator = random.Random(seed)
    today = date(2000, 1, 1) + timedelta(generator.randrange(9000))
    day, noise = today - timedelta(generator.randint(1, 300)), re.sub("[<>{}=]", " ", random_note(seed))
    for words in (f"on {day.month}/{day.day}", day.strftime("%b %d"), day.strftime("%m-%d-%y")):
        assert dated(f"{noise} .\n<CT:procedure:history> {{{words}}} .", today, "mdy") == [day.isoformat()]


def test_a_date_survives_xmi_and_dates_the_timeline(timed):
    document = clinicas.load("clinical")("Date: 2024-03-20\nPSH: appendectomy 2009.")
    again = timed(read_xmi(document.to_xmi()))
    assert again.mentions[0].attribute("date").value == "2009"
    assert [happening.when for happening in again.timeline] == ["2009"]


@pytest.mark.parametrize(
    ("found", "verdict"),
    [(["2024-03-09"], "right"), (["2024"], "vague"), (["2024-04"], "wrong"), (["DOC-P1D"], "undated")],
)
def test_the_benchmarks_verdict(found, verdict):
    assert judge("2024-03", found) == verdict
