import os
import signal
import socket
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from benchmarks.ctakes.process import CORE, java, start_ctakes
from benchmarks.maven import classpath
from clinicas import read
from clinicas.bridge.broker import Address, Connection
from clinicas.bridge.relay import STOP_MESSAGE
from clinicas.xmi.reading import read_xmi
from tests.support import DEFAULT_LAYERS, NOTES, assert_keeps, command, make_xmi

pytestmark = pytest.mark.slow
FOLDER = Path(__file__).with_name("artemis")
SECONDS = 240
# Long enough for Artemis to stream it as a large message, and for cTAKES to cut a character in two.
WIDE = "Temp 38 °C – “achy”. No fever. " * 400
# cTAKES' own Python receiver and sender, with our stages between them.
PBJ_PROGRAM = """
from ctakes_pbj.component.pbj_receiver import PBJReceiver
from ctakes_pbj.component.pbj_sender import PBJSender
from ctakes_pbj.pipeline.pbj_pipeline import PBJPipeline
from clinicas.bridge import Annotator

pipeline = PBJPipeline()
pipeline.reader(PBJReceiver())
pipeline.add(Annotator(stages=["entities"]))
pipeline.add(Annotator(stages=["assertion", "roles"]))
pipeline.add(PBJSender())
pipeline.run()
"""


@contextmanager
def running(arguments, **options):
    """A lost message would otherwise leave the test waiting for ever."""
    signal.signal(signal.SIGALRM, lambda *_: pytest.fail("it did not finish in time"))
    signal.alarm(SECONDS)
    with subprocess.Popen(arguments, **options) as process:
        try:
            yield process
            process.wait()
        finally:
            process.kill()
            signal.alarm(0)


class Broker:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def java(self, program, *arguments):
        return ["java", "-cp", classpath(FOLDER / "pom.xml"), FOLDER / program, str(self.port), *arguments]

    def start(self):
        self.process = subprocess.Popen(
            self.java("Broker.java"), cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self.process.stdout.readline() == b"ready\n"

    def kill(self):
        with self.process:
            self.process.kill()

    def flags(self, source="JavaToPy", target="PyToJava"):
        place = {"h": "127.0.0.1", "pt": str(self.port)}
        return ["-rq", source, "-sq", target, *(x for s in "rs" for k, v in place.items() for x in (f"-{s}{k}", v))]

    def connect(self, queue):
        return closing(Connection(Address("127.0.0.1", self.port, "guest", "guest", queue)))

    def send(self, queue, bodies):
        with self.connect(queue) as connection:
            for body in bodies:
                connection.send(queue, body, os.urandom(8).hex())

    def take(self, queue, count):
        with self.connect(queue) as connection:
            connection.subscribe()
            for _ in range(count):
                connection.acknowledge(frame := connection.receive())
                yield frame.body


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    started = Broker(tmp_path_factory.mktemp("broker"))
    yield started
    started.kill()


@pytest.fixture(scope="module")
def tokenised(tmp_path_factory):
    """What cTAKES 6 would send."""
    folder = tmp_path_factory.mktemp("ctakes")
    (folder / "notes").mkdir()
    (folder / "notes/wide.txt").write_text(WIDE, encoding="utf-8")
    (folder / "notes/worried.txt").write_text("Feels 🤒 today. No fever.", encoding="utf-8")
    with start_ctakes(CORE, folder) as ctakes:
        for notes in (folder / "notes", NOTES):
            ctakes.run("text", notes, ["sections", "sentences", "tokens"], folder / "xmi")
        yield ctakes, sorted((folder / "xmi").iterdir())


def exchange(broker, tokenised, folder):
    ctakes, paths = tokenised
    folder.mkdir()
    subprocess.run(broker.java("JavaSide.java", folder, *paths), check=True)
    ctakes.run("xmi", folder, [], None)
    replies = [read(folder / f"{number}.xmi") for number in range(len(paths))]
    assert [reply.text for reply in replies] == [read(path).text for path in paths]
    assert all(mention.negated for mention in replies[-2].mentions + replies[-1].mentions if mention.text == "fever")
    return replies


def test_between_a_java_sender_and_receiver(broker, tokenised, tmp_path):
    with running(command("bridge", *broker.flags())) as bridge:
        replies = exchange(broker, tokenised, tmp_path / "replies")
    assert bridge.returncode == 0
    assert set().union(*(reply.layers for reply in replies)) == DEFAULT_LAYERS
    for path, reply in zip(tokenised[1], replies, strict=True):
        assert_keeps(path.read_bytes(), reply.source)


def test_as_an_annotator_between_ctakes_own_python_receiver_and_sender(broker, tokenised, tmp_path):
    (jar,) = (path for path in java(CORE)[-1].split(os.pathsep) if "user-resources" in path)
    with zipfile.ZipFile(jar) as archive:
        archive.extractall(tmp_path / "resources", [name for name in archive.namelist() if "/pbj/" in name])
    package = tmp_path / "resources/org/apache/ctakes/pbj/ctakes_pbj_py/src"
    # dkpro-cassis, which they load it with, cannot hold the two tokens that cTAKES makes of an emoji.
    paths = tokenised[1][:-1]
    arguments = [sys.executable, "-c", PBJ_PROGRAM, *broker.flags("first", "second")]
    for queue in ("first", "second"):
        # This makes the queue, as cTAKES' Java side would. Without one, the broker drops what their sender sends.
        with broker.connect(queue) as connection:
            connection.subscribe()
    with (
        running(arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(package)}) as theirs,
        running(command("bridge", *broker.flags("second", "third"), "--stages", "chunks")) as ours,
    ):
        broker.send("first", [*(path.read_bytes() for path in paths), STOP_MESSAGE])
        *replies, stop = broker.take("third", len(paths) + 1)
    assert (theirs.returncode, ours.returncode, stop) == (0, 0, STOP_MESSAGE)
    documents = list(map(read_xmi, replies))
    assert [document.text for document in documents] == [read(path).text for path in paths]
    assert {"entities", "assertion", "roles", "chunks"} <= documents[0].layers


def test_a_bad_message_or_a_restart_loses_no_other_note(broker):
    notes = [make_xmi(f"No fever on day {number}. " * 100) for number in range(60)]
    bad = [b"SECRET", make_xmi("SECRET", '<textspan:Sentence @5 begin="0" end="99"/>')]
    broker.send("in", [notes[0], *bad, *notes[1:]])
    with running(command("bridge", *broker.flags("in", "out")), stderr=subprocess.PIPE, text=True) as bridge:
        replies = list(broker.take("out", 5))
        broker.kill()
        broker.start()
        broker.send("in", [STOP_MESSAGE])
        log = bridge.communicate()[1]
    replies += broker.take("out", len(notes) + 2 - len(replies))
    assert (replies.pop(1), replies.pop()) == (bad[1], STOP_MESSAGE)
    assert [read_xmi(reply).text for reply in replies] == [read_xmi(note).text for note in notes]
    assert list(broker.take("in.failed", 2)) == bad
    assert bridge.returncode == 1 and "lost the broker" in log and "SECRET" not in log


def test_a_wrong_password_or_an_absent_broker_is_named(broker):
    refused = subprocess.run(command("bridge", *broker.flags(), "-rp", "SECRET"), capture_output=True, text=True)
    assert refused.returncode == 2 and "refused the user name or password" in refused.stderr
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        flags = [*broker.flags(), "-rpt", silent.getsockname()[1], "--wait", 1]
        absent = subprocess.run(command("bridge", *flags), capture_output=True, text=True)
    assert absent.returncode == 2 and "no broker answers" in absent.stderr
