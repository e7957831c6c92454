"""A real Artemis broker on loopback, and the processes that the tests run against it."""

import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path
from queue import SimpleQueue

from benchmarks.maven import classpath
from clinicas.bridge.broker import Address, Connection

FOLDER = Path(__file__).parent
SECONDS = 240
# These programs end too soon to gain from the optimising compiler.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def compile_java(sources, jars, folder):
    options = [f"-J{option}" for option in QUICK_START]
    subprocess.run(["javac", *options, "-proc:none", "-cp", jars, "-d", folder, *sources], check=True)
    return f"{folder}{os.pathsep}{jars}"


def wait_until(condition):
    deadline = time.monotonic() + SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)


@contextmanager
def running(arguments, **options):
    """Yields a process, and then waits for it to end. Its `log` is what it wrote, if that was captured."""
    with subprocess.Popen(arguments, text=True, **options) as process:
        try:
            yield process
            process.log = process.communicate(timeout=SECONDS)[0]
        finally:
            process.kill()


class Receiver:
    def __init__(self, connection, inbox):
        self._connection, self._inbox = connection, inbox

    def take(self, count):
        bodies = []
        for _ in range(count):
            self._connection.acknowledge(message := self._inbox.get(timeout=SECONDS))
            bodies.append(message.body)
        return bodies


class Broker:
    def __init__(self, folder):
        self._folder = folder
        self._classpath = compile_java([FOLDER / "Broker.java"], classpath(FOLDER / "pom.xml"), folder / "classes")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.start()

    def start(self):
        arguments = ["java", *QUICK_START, "-cp", self._classpath, "Broker", str(self.port)]
        self._process = subprocess.Popen(arguments, cwd=self._folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdout.readline() == b"ready\n"

    def kill(self):
        with self._process:
            self._process.kill()

    def restart(self):
        self.kill()
        self.start()

    def flags(self, source, target):
        port = str(self.port)
        return ["-rq", source, "-rh", "127.0.0.1", "-rpt", port, "-sq", target, "-sh", "127.0.0.1", "-spt", port]

    def address(self, queue):
        return Address("127.0.0.1", self.port, "guest", "guest", queue)

    def connect(self, queue, inbox=None):
        return closing(Connection(self.address(queue), inbox or SimpleQueue()))

    def send(self, queue, bodies, **headers):
        with self.connect(queue) as connection:
            for body in bodies:
                connection.send(queue, body, os.urandom(8).hex(), headers)

    def ask(self, queue, operation):
        with self.connect(queue) as connection:
            connection.create_queue(queue)
            return connection.manage(queue, operation)

    def count(self, queue):
        return self.ask(queue, "getMessageCount")

    def wait_for_reader(self, queue):
        wait_until(lambda: self.ask(queue, "getConsumerCount"))

    @contextmanager
    def receiver(self, queue):
        with self.connect(queue, inbox := SimpleQueue()) as connection:
            connection.subscribe(queue, 1)
            yield Receiver(connection, inbox)

    def take_all(self, queue):
        count = self.count(queue)
        with self.receiver(queue) as receiver:
            return receiver.take(count)
