"""Opens the viewer's pages in Chromium."""

import datetime
import shutil
import time

import pytest

from clinicas import Document, annotate, load, read
from clinicas.document.annotations import Element, Frame
from tests.serve.running import serve
from tests.support import NOTES, REAL_XMI, ROOT, needs_data

pytestmark = pytest.mark.slow
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()
TEXT = "🤒𝒳 No fever. She takes metformin 500 mg. She had chest pain yesterday."
TOKEN = "a-secret-of-some-length"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, the page breaks its own policy, or it asks for more than itself."""
    problems = []

    def check(request):
        if not (request.is_navigation_request() or request.method == "POST"):
            problems.append(request.url)

    with browser.new_page() as opened:
        opened.on("pageerror", problems.append)
        opened.on("console", lambda message: "Security Policy" in message.text and problems.append(message.text))
        opened.on("request", check)
        yield opened
    assert problems == []


@pytest.fixture
def show(page, tmp_path):
    def open_page(document):
        (tmp_path / "page.html").write_bytes(document.to_html())
        page.goto((tmp_path / "page.html").as_uri())

    return open_page


@pytest.fixture(scope="module")
def full():
    return load("full")


def mark(page, text):
    return page.locator(f'#note mark[aria-label^="{text},"]').first


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def details(page):
    return dict(zip(texts(page, "#mention th"), texts(page, "#mention td"), strict=True))


def fold(page, title):
    return page.locator(f'details:has(> summary:text-is("{title}"))')


def test_a_status_needs_no_colour_and_shows_its_cue(page, show, nlp):
    show(nlp(TEXT))
    style = "mark => [getComputedStyle(mark.firstChild).textDecorationLine, getComputedStyle(mark, ':after').content]"
    assert mark(page, "fever").evaluate(style) == ["line-through", '"negated"']
    assert mark(page, "metformin").evaluate(style) == ["none", "none"]
    mark(page, "fever").click()
    assert details(page)["Status"] == "negated" and "C0015967" in details(page)["Codes"]
    assert "“No”" in details(page)["Because of"] and texts(page, ".lit") == ["No"]


def test_attributes_relations_and_overlaps(page, show, nlp):
    show(nlp("Takes metformin 500 mg. She has chest pain. Pain in the knee."))
    mark(page, "metformin").click()
    assert details(page)["Attributes"] == "strength500 mg"
    mark(page, "knee").click()
    assert details(page)["Relations"] == "Pain location of knee"
    mark(page, "chest").click()
    page.get_by_role("button", name="chest pain (finding)").click()
    assert texts(page, "#mention h2") == ["chest pain"]


def test_a_sentences_layers(page, show, full):
    document = full("🤒𝒳 No fever. She takes metformin.")
    begin = document.text.index("She")
    document.frames = [
        Frame(begin + 4, begin + 9, "takes", "Ingestion", [Element(begin, begin + 3, "She", "Ingestor")])
    ]
    show(document)
    mark(page, "metformin").click()
    for title in ("Chunks", "Dependencies", "Tree"):
        fold(page, title).locator("summary").click()
        fold(page, title).locator(".wide").wait_for()
    assert [text.split()[0] for text in texts(fold(page, "Roles"), ".chip")] == ["A0", "A1"]
    assert texts(fold(page, "Frames"), ".chip") == ["IngestorShe"]
    assert texts(fold(page, "Chunks"), ".chip") == ["NPShe", "VPtakes", "NPmetformin"]
    assert texts(page, "svg text")[:6] == ["nsubj", "She", "PRP", "root", "takes", "VBZ"]
    assert page.locator("svg path").count() == 3
    assert texts(page, ".node > small")[:2] == ["TOP", "S"]


def test_the_timeline_and_chains_point_into_the_note(page, show, full):
    show(full(Document("🤒 She was admitted yesterday. She has a cough.", date=datetime.date(2024, 3, 2))))
    page.click("#to-whole")
    row = fold(page, "Timeline").locator("tr", has_text="admission")
    assert texts(row, "td")[0] == "2024-03-01 day -1"
    row.get_by_role("button").click()
    assert texts(page, ".lit") == ["admitted"]
    fold(page, "Coreference").get_by_role("button", name="patient").click()
    assert texts(page, ".lit") == ["She", "She"]


def test_a_template_points_at_its_evidence(page, show):
    show(load(template="colorectal")(read(ROOT / "examples/reports/rectum_narrative.txt")))
    row = fold(page, "Template").locator("tr", has_text="grade")
    assert texts(row, "b")[0] == "G3"
    row.get_by_role("button").first.click()
    assert "".join(texts(page, ".lit")) == "poorly differentiated"


def test_the_keyboard(page, show, fast):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return texts(page, "#selection h2")

    show(fast("No fever. She slept well. Has asthma and a cough."))
    assert press("Tab", "ArrowRight") == ["fever", "Sentence 1 of 3"]
    assert press("ArrowDown") == ["Sentence 2 of 3"]
    assert press("ArrowRight", "ArrowRight", "ArrowRight") == ["cough", "Sentence 3 of 3"]
    assert press("ArrowUp", "ArrowLeft") == ["fever", "Sentence 1 of 3"]
    press("Tab")
    assert texts(page, ":focus") == ["“No”"]


def test_markup_stays_text(page, show, full):
    text = "No <i>fever</i> &amp; </script><script>document.title = 1</script><!-- <img src=x> chest <u>pain"
    show(full(Document(text, "<i>name</i>")))
    page.focus("#note")
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    page.evaluate("() => { wholeNote(); for (const fold of document.querySelectorAll('details')) fold.open = true; }")
    page.locator("svg").wait_for()
    assert (page.text_content("#note"), page.title(), page.locator("i, u, img").count()) == (text, "<i>name</i>", 0)


def test_an_empty_note(page, show, full):
    show(full(""))
    page.press("#note", "ArrowRight")
    page.press("#note", "ArrowDown")
    assert page.locator(".hint").is_visible()


def test_20_pages_stay_responsive(page, show, full):
    notes = "\n".join(path.read_text() for path in sorted(NOTES.iterdir()))
    document = full(notes * (1 + 10_000 // len(notes.split())))
    times = [time.perf_counter()]
    show(document)
    times.append(time.perf_counter())
    page.click("#to-whole")
    page.locator("#whole button").last.click()
    times.append(time.perf_counter())
    page.locator("#note mark").first.click()
    for _ in range(50):
        page.keyboard.press("ArrowRight")
    assert texts(page, "#mention h2") == [document.mentions[50].text]
    opening, timeline, step = times[1] - times[0], times[2] - times[1], (time.perf_counter() - times[2]) / 50
    print(f"{len(document.mentions)} mentions: opening {opening:.2f} s, timeline {timeline:.2f} s, step {step:.3f} s")
    assert opening < 5 and timeline < 5 and step < 0.2


@needs_data
def test_what_ctakes_wrote_from_the_index_and_back(page, tmp_path):
    annotate(REAL_XMI.parent, tmp_path, pipeline="none", formats="html", workers=1)
    page.goto((tmp_path / "index.html").as_uri())
    page.get_by_role("link", name=REAL_XMI.name).click()
    assert page.locator("#note mark").count() == len(read(REAL_XMI).mentions)
    mark(page, "chills").click()
    assert details(page)["Status"] == "negated" and "SNOMEDCT_US" in details(page)["Codes"]
    page.get_by_role("link", name="All notes").click()
    assert page.title() == "Notes"


def test_in_a_notebook(page, fast):
    page.set_content(fast(TEXT)._repr_html_())
    frame = page.frame_locator("iframe")
    mark(frame, "fever").click()
    assert details(frame)["Status"] == "negated"


def test_the_servers_page(page, fast):
    def drop(content):
        script = "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a')); return data; }"
        page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(script, content)})

    with serve("-p", "fast", "--workers", 1, CLINICAS_TOKEN=TOKEN) as client:
        page.goto(str(client.base_url))
        view = page.frame_locator("#view")
        page.fill("#text", TEXT)
        page.press("#text", "Control+Enter")
        page.fill("#token", TOKEN)
        assert page.text_content("#message") == "Enter the server's token."
        page.get_by_role("button", name="Annotate").click()
        mark(view, "fever").click()
        assert texts(view, ".lit") == ["No"]

        view.locator("#note").dispatch_event("dragenter")
        page.locator("body.dragging").wait_for()
        xmi = fast("Her mother has asthma.").to_xmi()
        drop(xmi.decode())
        mark(view, "asthma").click()
        assert (details(view)["Status"], details(view)["Subject"]) == ("family", "family member")

        page.set_input_files("#file", {"name": "cut.xmi", "mimeType": "text/xml", "buffer": xmi[:-9]})
        page.get_by_text("Not annotated").wait_for()
        assert page.locator("#view").is_hidden()
