import asyncio
import csv
import json
from concurrent.futures import ThreadPoolExecutor

import ctakesclient
import pytest
from ctakesclient.transformer import TransformerModel
from ctakesclient.typesystem import Polarity

from benchmarks.sample_files import WRITERS
from clinicas import read_all
from clinicas.cli import main
from clinicas.xmi.reading import read_xmi
from tests.serve.running import serve
from tests.support import assert_keeps, load_strictly, make_xmi

TEXT = "🤒 No fever. Her mother has asthma. Takes aspirin; has a pacemaker."
TOKEN = "a-secret-of-some-length"


@pytest.fixture(scope="module")
def client():
    with serve("--workers", 2) as running:
        yield running


def test_the_mentions_table(client):
    reply = client.post("/annotate?format=csv&id==1", content="No fever.")
    (row,) = csv.DictReader(reply.text.splitlines())
    assert (row["document"], row["text"], row["status"]) == ("'=1", "fever", "negated")


def test_our_own_call_gives_what_python_gives(client, nlp):
    assert client.post("/annotate", content=TEXT).content == nlp(TEXT).to_json()
    assert client.post("/annotate?format=xmi", content=TEXT.encode("utf-16")).content == nlp(TEXT).to_xmi()
    latin = {"content": "é €".encode("iso-8859-15"), "headers": {"content-type": "text/plain; charset=ISO-8859-15"}}
    assert client.post("/annotate?id=7", **latin).json().items() >= {"document": "7", "text": "é €"}.items()
    assert "/annotate" in client.get("/openapi.json").json()["paths"]


def test_a_note_as_a_page_and_with_its_date(client, nlp):
    reply = client.post("/annotate?format=html", content=TEXT)
    assert (reply.content, reply.headers["cache-control"]) == (nlp(TEXT).to_html(), "no-store")
    assert client.post("/annotate?date=2024-03-02", content=TEXT).json()["date"] == "2024-03-02"


def test_xmi_keeps_what_it_came_with(client):
    xmi = make_xmi("No fever.", '<site:Flag @9 begin="0" end="2"/>')
    reply = client.post("/annotate?format=xmi", content=xmi).content
    assert_keeps(xmi, reply)
    assert read_xmi(reply).mentions[0].negated


@pytest.mark.parametrize(
    ("path", "request_", "status"),
    [
        ("/annotate", {"content": make_xmi("SECRET")[:-9]}, 400),
        ("/annotate", {"content": "SECRET", "headers": {"content-type": "application/xml"}}, 400),
        ("/annotate", {"json": {"words": "SECRET"}}, 400),
        ("/annotate", {"files": {"note": b"SECRET"}}, 415),
        ("/annotate", {"content": "%PDF-1.4 SECRET"}, 400),
        ("/annotate?header=perhaps", {"content": "SECRET"}, 422),
        ("/annotate?format=xmi", {"content": "id,text\n1,SECRET\n2,SECRET"}, 400),
        ("/service/process", {"content": "id,text\n1,SECRET\n2,SECRET"}, 400),
        ("/annotate?date=soon", {"content": "SECRET"}, 422),
        ("/annotate?format=pdf", {"content": "SECRET"}, 422),
        ("/annotate", {"content": "SECRET " * 150_000}, 413),
        ("/annotate", {"content": iter([b"SECRET " * 1000] * 150)}, 413),
        ("/annotate", {"content": "SECRET", "headers": {"host": "elsewhere.example"}}, 403),
        ("/annotate", {"content": "SECRET", "headers": {"origin": "https://elsewhere.example"}}, 403),
        ("/service/analyze?format=other", {"content": "SECRET"}, 400),
        ("/negation/process", {"json": {"doc_text": "SECRET", "entities": [[0, 9]]}}, 400),
        ("/negation/process", {"json": {"doc_text": "SECRET", "entities": [0]}}, 400),
    ],
)
def test_a_bad_request_is_refused_without_quoting_it(client, path, request_, status):
    reply = client.post(path, **request_)
    assert reply.status_code == status and "SECRET" not in reply.text


@pytest.mark.parametrize("name", WRITERS)
def test_it_takes_the_formats_that_the_command_takes(client, tmp_path, name):
    (tmp_path / name).write_bytes(data := WRITERS[name](["No fever.", "Has gout.", "Takes aspirin."]))
    replies = map(json.loads, client.post("/annotate", content=data).content.splitlines())
    expected = [(document.patient, document.iso_date, document.text) for document in read_all(tmp_path / name)]
    assert [(reply["patient"], reply["date"], reply["text"]) for reply in replies] == expected


def test_a_media_type_and_the_reading_options_are_heeded(client):
    table = {"content": "7,Café.\n".encode("latin-1"), "headers": {"content-type": "text/csv; charset=latin-1"}}
    reply = client.post("/annotate?id_column=1&text_column=2", **table).json()
    assert (reply["document"], reply["text"]) == ("7", "Café.")
    page = {"content": "No&nbsp;fever.", "headers": {"content-type": "text/html"}}
    assert client.post("/annotate", **page).json()["text"] == "No fever."


def test_tiny_rest(client):
    def call(name):
        return client.post(f"/ctakes_tiny_rest/service/process?format={name}", content=TEXT)

    fever = call("umls").json()["SignSymptomMention"][0]
    assert (fever["begin"], fever["negated"], fever["conceptMap"]["Finding"][0]["cui"]) == (6, True, "C0015967")
    assert call("cui").text.splitlines()[:2] == ["C0004057 : 1", "C0004096 : 1"]
    assert load_strictly(call("xmi").content).sofa_string == TEXT
    assert "Negated" in call("pretty").text and '"asthma" for family_member' in call("property").text
    basics = {e["resource"].get("code", {}).get("text"): e["resource"] for e in call("unknown").json()["entry"]}
    assert basics["fever"]["modifierExtension"][0]["url"] == "http://org.apache.ctakes/fhir/negated"
    assert basics["asthma"]["subject"] != basics["fever"]["subject"]
    assert client.post("/service/process", content=" \n").content == b""


def test_web_rest(client):
    def call(name):
        return client.post(f"/ctakes-web-rest/service/analyze?pipeline=Default&format={name}", content=TEXT).json()

    assert load_strictly(call("xmi")["xml"].encode()).sofa_string == TEXT
    full, filtered = (call(name)["_views"]["_InitialView"] for name in ("full", "filtered"))
    assert "WordToken" in full and "WordToken" not in filtered
    assert filtered["SignSymptomMention"][0]["ontologyConceptArr"][0]["cui"] == "C0015967"


def test_ctakesclient_works_unchanged(client):
    text = f"\ufeff{TEXT}"

    async def ask():
        found = await ctakesclient.client.extract(text, f"{client.base_url}/ctakes-web-rest/service/analyze")
        spans = [match.span().key() for match in found.list_match()]
        negation = await ctakesclient.transformer.list_polarity(text, spans, f"{client.base_url}/negation/process")
        url, model = f"{client.base_url}/termexists/process", TransformerModel.TERM_EXISTS
        existence = await ctakesclient.transformer.list_polarity(text, spans, url, model=model)
        answers = zip(spans, found.list_polarity(found.list_match()), negation, existence, strict=True)
        return {text[slice(*span)]: [p is Polarity.pos for p in polarities] for span, *polarities in answers}

    assert asyncio.run(ask()) == {
        "fever": [False, False, False],
        "asthma": [True, True, False],
        "aspirin": [True, True, True],
        "pacemaker": [True, True, True],
    }


def test_32_clients_at_once_each_get_their_own_answer(client):
    texts = [f"No fever on day {number}. " * 10 for number in range(128)]
    with ThreadPoolExecutor(32) as clients:
        replies = clients.map(lambda text: client.post("/annotate", content=text).json()["text"], texts)
        assert list(replies) == texts


def test_a_token_is_asked_of_everyone():
    with serve("-p", "fast", "--workers", 1, CLINICAS_TOKEN=TOKEN) as client:
        callers = [
            {},
            {"headers": {"authorization": "Bearer wrong"}},
            {"headers": {"authorization": f"Bearer {TOKEN}"}},
        ]
        statuses = [client.post("/annotate", content=TEXT, **c).status_code for c in [*callers, {"auth": ("", TOKEN)}]]
        assert statuses == [401, 401, 200, 200]
        # The form, where the token is typed, is the one exception.
        assert [client.get(path).status_code for path in ("/", "/health")] == [200, 401]


@pytest.mark.parametrize("token", ["", "short"])
def test_it_does_not_listen_elsewhere_without_a_good_token(monkeypatch, capsys, token):
    monkeypatch.setenv("CLINICAS_TOKEN", token)
    assert main(["serve", "--host", "0.0.0.0"]) == 2
    assert "set CLINICAS_TOKEN" in capsys.readouterr().err


def test_web_rest_runs_the_default_for_an_unknown_pipeline(client):
    default, other = (client.post(f"/service/analyze?pipeline={name}", content=TEXT) for name in ("Default", "Other"))
    assert (other.status_code, other.json()) == (200, default.json())
    assert default.json()
