"""The bridge on a real broker: first with cTAKES' own Java classes, then with STOMP clients that fail on cue."""

import itertools
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier, Event
from types import SimpleNamespace

import pytest

from benchmarks.ctakes.process import CORE, java
from benchmarks.maven import classpath
from clinicas import read
from clinicas.bridge.broker import STOP_MESSAGE, Connection, ConnectionLostError
from clinicas.bridge.lifecycle import Bridge
from clinicas.bridge.run import Run
from clinicas.workers.process import Outcome
from clinicas.xmi.reading import read_xmi
from tests.slow.artemis import FOLDER, QUICK_START, SECONDS, Broker, compile_java, running, wait_until
from tests.support import DATA, DEFAULT_LAYERS, NOTES, ROOT, assert_keeps, command, make_xmi

pytestmark = pytest.mark.slow
PBJ_SOURCES = DATA / "ctakes/data/pbj-java"
# Long enough for Artemis to stream it as a large message, and for cTAKES to cut a character in two.
WIDE = "Temp 38 °C – “achy”. No fever. " * 400
TOKENS = ["add SimpleSegmentAnnotator", "add SentenceDetector", "add TokenizerAnnotatorPTB"]
WRITER = "add FileTreeXmiWriter"


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    started = Broker(tmp_path_factory.mktemp("broker"))
    yield started
    started.kill()


@pytest.fixture(scope="module")
def ctakes(broker, tmp_path_factory):
    """Starts cTAKES' own runner in a new folder, on lines of piper and the texts of some notes."""
    if not PBJ_SOURCES.is_dir():
        pytest.skip("the data folder is absent")
    *launcher, jars = java(CORE)
    jars += os.pathsep + classpath(FOLDER / "pom.xml")
    sources = [FOLDER / "DotLogger.java", *PBJ_SOURCES.glob("*.java")]
    classes = compile_java(sources, jars, tmp_path_factory.mktemp("classes"))
    settings = [
        "package org.apache.ctakes.pbj.ae",
        "package org.apache.ctakes.pbj.cr",
        "set OutputDirectory=out",
        f"set SendHost=127.0.0.1 SendPort={broker.port} ReceiveHost=127.0.0.1 ReceivePort={broker.port}",
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def start(folder, lines, texts=()):
        (folder / "notes").mkdir(parents=True)
        for number, text in enumerate(texts):
            (folder / f"notes/{number:03}.txt").write_text(text, encoding="utf-8")
        reader = ["readFiles notes"] if texts else []
        (folder / "run.piper").write_text("\n".join([*settings, *reader, *lines]))
        runner = ["org.apache.ctakes.core.pipeline.PiperFileRunner", "-p", folder / "run.piper"]
        arguments = [launcher[0], *QUICK_START, *launcher[1:], classes, *runner]
        return running(arguments, cwd=folder, env=os.environ | {"PATH": path})

    return start


def start_bridge(broker, source, target, *flags):
    arguments = command("bridge", *broker.flags(source, target), "--workers", 1, *flags)
    return running(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def round_trip(source, target):
    return [f"add PbjJmsSender SendQueue={source}", f"add PbjReceiverAE ReceiveQueue={target}", WRITER]


def notes_of(name, count=3):
    return [f"No fever on day {number} of {name}.\n" for number in range(count)]


def written(folder):
    return [read(path) for path in sorted((folder / "out").rglob("*.xmi"))]


def texts(documents):
    return [document.text for document in documents]


def test_three_runs_in_a_row_each_get_their_own_notes(broker, ctakes, tmp_path):
    lines = round_trip("in", "out")
    for name in ("first", "second", "third"):
        notes = notes_of(name)
        with start_bridge(broker, "in", "out", "-p", "fast") as bridge, ctakes(tmp_path / name, lines, notes):
            pass
        assert texts(written(tmp_path / name)) == notes
        assert bridge.returncode == 0 and bridge.log.endswith("Annotated 3 notes.\n")
        assert [broker.count(queue) for queue in ("in", "in.taken", "out", "out.abandoned")] == [0, 0, 0, 0]
        if name != "third":
            broker.restart()


def test_a_run_after_an_aborted_one_gets_its_own_notes_with_every_layer(broker, ctakes, tmp_path):
    lines = [*TOKENS, *round_trip("aborted", "aborted-out")]
    with ctakes(tmp_path / "aborted", lines, notes_of("the aborted run")) as aborted:
        wait_until(lambda: broker.count("aborted"))
        aborted.terminate()
    # Its first note is on the queue, and so is the stop message of its shutdown hook.
    assert broker.count("aborted") == 2
    notes = [WIDE + "\n", "Feels 🤒 today. No fever.\n", (NOTES / "clinic_visit.txt").read_text(encoding="utf-8")]
    with start_bridge(broker, "aborted", "aborted-out") as bridge, ctakes(tmp_path / "next", lines, notes):
        pass
    replies = written(tmp_path / "next")
    assert texts(replies) == notes and bridge.returncode == 0
    assert set().union(*(reply.layers for reply in replies)) == DEFAULT_LAYERS
    assert [mention.negated for mention in replies[1].mentions if mention.text == "fever"] == [True]
    assert texts(map(read_xmi, broker.take_all("aborted.abandoned"))) == notes_of("the aborted run", 1)


def test_our_piper_starts_the_bridge_and_is_safe_from_replies_that_nobody_withdrew(broker, ctakes, tmp_path):
    stale = [make_xmi("Another patient's note."), STOP_MESSAGE]
    broker.send("PyToJava", stale)
    flags = " ".join(broker.flags("JavaToPy", "PyToJava")) + " --workers 1"
    piper = (ROOT / "pipelines/ClinicasBridge.piper").read_text().replace("-rq JavaToPy -sq PyToJava", flags)
    # The other lines start and stop the broker, or need models that cTAKES' core lacks.
    lines = [line for line in piper.splitlines() if line.startswith(("add PythonRunner", "add Pbj"))]
    with ctakes(tmp_path, [*lines, WRITER], notes_of("this run")):
        pass
    assert texts(written(tmp_path)) == notes_of("this run")
    assert all("roles" in document.layers for document in written(tmp_path))
    assert broker.take_all("PyToJava.abandoned") == stale
    wait_until(lambda: not broker.ask("JavaToPy.taken", "getConsumerCount"))
    assert broker.count("PyToJava") == 0


def test_a_backlog_outlasts_its_expiry_a_crash_of_the_bridge_and_a_restart_of_the_broker(broker, ctakes, tmp_path):
    notes = notes_of("the backlog", 30)
    with start_bridge(broker, "brief", "later", "-p", "fast") as crashed:
        broker.wait_for_reader("brief")
        with ctakes(tmp_path / "sender", ["add PbjJmsSender SendQueue=brief SendStop=no"], notes):
            pass
        wait_until(lambda: broker.count("brief") == 0)
        time.sleep(3)
        crashed.kill()
    # Artemis can hold on to a note that it was handing to a killed client, until it is restarted.
    broker.restart()
    with (
        start_bridge(broker, "brief", "later", "-p", "fast", "--resume", "--workers", 2) as bridge,
        ctakes(tmp_path / "reader", ["reader PbjReceiver ReceiveQueue=later", WRITER]),
    ):
        wait_until(lambda: broker.count("brief.taken") == broker.count("later") == 0)
        # The broker writes acknowledgements to its disk a moment later.
        time.sleep(1)
        broker.restart()
        broker.wait_for_reader("brief")
        broker.send("brief", [STOP_MESSAGE])
    assert texts(written(tmp_path / "reader")) == notes
    assert bridge.returncode == 0 and "lost the broker" in bridge.log


def test_a_reply_keeps_what_was_sent_and_a_bad_message_loses_no_other_note(broker):
    notes = [make_xmi(text, '<textspan:Sentence @5 begin="0" end="8"/>') for text in notes_of("this run")]
    bad = [b"SECRET", make_xmi("SECRET", '<textspan:Sentence @5 begin="0" end="99"/>')]
    with broker.receiver("bad-out") as receiver, start_bridge(broker, "bad", "bad-out", "-p", "fast") as bridge:
        broker.send("bad", [notes[0], *bad, *notes[1:], STOP_MESSAGE])
        first, unchanged, *others, stop = receiver.take(5)
    for note, reply in zip(notes, [first, *others], strict=True):
        assert_keeps(note, reply)
    assert (unchanged, stop) == (bad[1], STOP_MESSAGE)
    assert broker.take_all("bad.failed") == bad
    assert bridge.returncode == 1 and "Annotated 3 notes; 2 failed." in bridge.log and "SECRET" not in bridge.log


def test_expired_messages_fail_the_run_even_if_the_stop_message_was_one(broker):
    with broker.receiver("late-out"):
        broker.send("late", [make_xmi("No fever."), STOP_MESSAGE], expires=int(time.time() * 1000) + 1)
        with start_bridge(broker, "late", "late-out", "-p", "none", "--wait", 2) as bridge:
            pass
    assert bridge.returncode == 1 and "Annotated 0 notes; 2 expired" in bridge.log
    assert broker.ask("late", "getMessagesExpired") == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["-rp", "SECRET"], "refused the user name or password"), (["-ru", "limited", "-rp", "limited"], "'manage'")],
)
def test_a_refusal_is_named(broker, flags, message):
    with start_bridge(broker, "in", "out", *flags) as bridge:
        pass
    assert bridge.returncode == 2 and message in bridge.log and "SECRET" not in bridge.log


def test_an_absent_broker_is_named(broker):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with start_bridge(broker, "in", "out", "-rpt", silent.getsockname()[1], "--wait", 1) as bridge:
            pass
    assert bridge.returncode == 2 and "no broker answers" in bridge.log


@pytest.fixture
def serve(broker):
    """Begins a run in a thread, with a function in place of the workers. Returns the future of the finished run."""
    threads = ThreadPoolExecutor()

    def start(queue, answer=bytes.upper, n_workers=1, wait_seconds=SECONDS):
        run = Run(tell=print, wait_seconds=wait_seconds, began_at=int(time.time() * 1000))
        bridge = Bridge(run, broker.address(queue), broker.address(f"{queue}-out"))
        bridge.begin(is_resuming=False)
        service = SimpleNamespace(answer=lambda body, *_, **__: Outcome(result=answer(body)))
        return threads.submit(lambda: bridge.serve(service, n_workers) or run)

    yield start
    threads.shutdown(wait=False)


def test_all_workers_are_busy_and_the_replies_keep_their_order(broker, serve):
    together = Barrier(3)

    def answer(body):
        together.wait(SECONDS)
        time.sleep(0.3 if body == b"0" else 0)
        return body

    bodies = [b"%d" % number for number in range(9)] + [STOP_MESSAGE]
    with broker.receiver("busy-out") as receiver:
        finished = serve("busy", answer, n_workers=3)
        broker.send("busy", bodies)
        assert receiver.take(10) == bodies
        assert finished.result(SECONDS).is_complete


def test_a_crash_between_sending_and_acknowledging_neither_loses_nor_repeats_a_note(broker, serve, monkeypatch):
    acknowledge, calls = Connection.acknowledge, {"crash": itertools.count(), "crash.taken": itertools.count()}

    def crash_now_and_then(connection, message):
        if message.queue in calls and next(calls[message.queue]) in (1, 3):
            raise ConnectionLostError
        acknowledge(connection, message)

    monkeypatch.setattr(Connection, "acknowledge", crash_now_and_then)
    with broker.receiver("crash-out") as receiver:
        finished = serve("crash")
        # Two notes with the same bytes are still two notes.
        broker.send("crash", [b"a", b"b", b"b", b"c" * 200_000, STOP_MESSAGE])
        assert receiver.take(5) == [b"A", b"B", b"B", b"C" * 200_000, STOP_MESSAGE]
        assert finished.result(SECONDS).is_complete
    assert min(map(next, calls.values())) > 4


def test_a_receiver_that_leaves_early_leaves_no_reply_for_the_next(broker, serve):
    with broker.receiver("left-out") as receiver:
        finished = serve("left")
        broker.send("left", [b"a", b"b", STOP_MESSAGE])
        assert receiver.take(1) == [b"A"]
        wait_until(lambda: broker.count("left-out") == 2)
    assert finished.result(SECONDS).is_cut_short
    assert (broker.count("left-out"), broker.take_all("left-out.abandoned")) == (0, [b"B"])


def test_a_bridge_that_outlives_its_run_neither_answers_nor_takes_from_the_next(broker, serve):
    is_answering, next_run_has_begun = Event(), Event()

    def slow_answer(body):
        is_answering.set()
        next_run_has_begun.wait(SECONDS)
        return body

    with broker.receiver("orphan-out"):
        orphan = serve("orphan", slow_answer)
        broker.send("orphan", [b"old"])
        assert is_answering.wait(SECONDS)
    with broker.receiver("orphan-out") as receiver:
        finished = serve("orphan")
        broker.send("orphan", [b"new", STOP_MESSAGE])
        next_run_has_begun.set()
        assert receiver.take(2) == [b"NEW", STOP_MESSAGE]
        assert finished.result(SECONDS).n_annotated == 1
    assert orphan.result(SECONDS).is_cut_short
    assert broker.take_all("orphan.abandoned") == [b"old"]


def test_notes_of_this_run_that_were_set_aside_fail_it(broker, serve):
    broker.send("early", [b"a"])
    with broker.receiver("early-out") as receiver:
        finished = serve("early")
        broker.send("early", [b"b", STOP_MESSAGE])
        assert receiver.take(2) == [b"B", STOP_MESSAGE]
        run = finished.result(SECONDS)
    assert (run.n_missed, run.is_complete) == (1, False)


def test_a_run_without_notes_leaves_no_stop_message(broker, serve):
    finished = serve("empty")
    broker.send("empty", [STOP_MESSAGE])
    assert finished.result(SECONDS).is_complete and broker.count("empty-out") == 0
