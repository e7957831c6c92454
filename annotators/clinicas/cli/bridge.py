"""`clinicas bridge`."""

import argparse
import sys

from clinicas.cli.flags import NOTE_OPTIONS, add_job_flags, job_of
from clinicas.cli.wording import count
from clinicas.config.options import positive
from clinicas.errors import UsageError, require
from clinicas.workers.service import start_service

SUMMARY = "be a stage of a running cTAKES pipeline, over its Python bridge"
DESCRIPTION = """\
Read XMI from one queue of an ActiveMQ Artemis broker, add the layers that it lacks, and send it to
another, until cTAKES' stop message comes. It outlasts a restart of the broker.

A message that cannot be annotated is kept on the queue QUEUE.failed and, if it is XMI, is also
passed on as it came."""
EPILOG = """\
examples:
  clinicas bridge -rq JavaToPy -sq PyToJava --stages roles
  clinicas bridge -rq JavaToPy -sq PyToJava --stages assertion --replace assertion

exit status: 0 all done, 1 some messages failed (each is named), 2 wrong usage or no broker"""
_SETTINGS = [
    ("q", "queue", None),
    ("h", "host", "localhost"),
    ("pt", "port", 61616),
    ("u", "user", "guest"),
    ("p", "pass", "guest"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the broker")
    for side, queue in [("receive", "JavaToPy"), ("send", "PyToJava")]:
        for letters, name, default in _SETTINGS:
            group.add_argument(
                f"-{side[0]}{letters}",
                f"--{side}_{name}",
                default=default or queue,
                type=positive if name == "port" else str,
                metavar=name.upper(),
                help="default: %(default)s",
            )
    group.add_argument("-o", "--output_dir", metavar="FOLDER", help="accepted, and not used")
    group.add_argument("--wait", type=positive, default=120, metavar="SECONDS", help="for it to start (default: 120)")
    add_job_flags(parser, NOTE_OPTIONS)


def run(options: argparse.Namespace) -> int:
    require("stomp", "bridge", "the bridge")
    from clinicas.bridge.broker import Address
    from clinicas.bridge.relay import Relay

    source, target = (
        Address(*(getattr(options, f"{side}_{name}") for name in ("host", "port", "user", "pass", "queue")))
        for side in ("receive", "send")
    )
    if (str(source), source.queue) == (str(target), target.queue):
        raise UsageError("-rq and -sq name the same queue")
    with start_service(job_of(options), 1) as service:
        relay = Relay(service, source, target, lambda line: print(f"clinicas: {line}", file=sys.stderr, flush=True))
        relay.run(options.wait)
    print(f"Annotated {count(relay.n_notes, 'note')}{f'; {relay.n_failed:,} failed' if relay.n_failed else ''}.")
    return 1 if relay.n_failed else 0
