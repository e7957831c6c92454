"""Takes each note from one queue, and puts it on another with its new layers."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any

from clinicas.bridge.broker import Address, Connection, ConnectionLostError, RefusedError
from clinicas.document import Document
from clinicas.errors import InputError, UsageError
from clinicas.workers.service import Service, annotated
from clinicas.xmi.xmi_file import parse_xmi

STOP_MESSAGE = b"Apache cTAKES PBJ Stop Message."
_RETRY_SECONDS = 1
_MAX_REFUSALS = 5


def _ascii_xmi(document: Document) -> bytes:
    """cTAKES decodes a message in pieces, and would split a character of several bytes."""
    return document.to_xmi().decode().encode("ascii", "xmlcharrefreplace")


@dataclass
class Relay:
    service: Service
    source: Address
    target: Address
    tell: Callable[[str], None]
    n_notes: int = 0
    n_failed: int = 0

    def run(self, first_wait: float) -> None:
        """Returns at the stop message. Once it has reached the broker, it waits for it without limit."""
        deadline: float | None = time.monotonic() + first_wait
        n_refusals = 0
        while True:
            is_connected = False
            try:
                with closing(Connection(self.source)) as source, closing(Connection(self.target)) as target:
                    source.subscribe()
                    is_connected, deadline = True, None
                    self.tell(f"reading {self.source.queue} at {self.source}, and writing {self.target.queue}")
                    while not self._pass_on(source.receive(), source, target):
                        n_refusals = 0
                    return
            except ConnectionLostError as error:
                n_refusals += isinstance(error, RefusedError)
                if n_refusals == _MAX_REFUSALS:
                    raise UsageError(str(error)) from None
                if is_connected:
                    self.tell("lost the broker; waiting for it to come back")
                if deadline and time.monotonic() > deadline:
                    places = " or ".join(dict.fromkeys(map(str, (self.source, self.target))))
                    raise UsageError(f"no broker answers at {places}") from None
                time.sleep(_RETRY_SECONDS)

    def _pass_on(self, frame: Any, source: Connection, target: Connection) -> bool:
        """A message is acknowledged only once the broker has what came of it. Returns whether it was the last."""
        body: bytes = frame.body or b""
        number = frame.headers.get("message-id", "")
        key = sha256(f"{self.source.queue} {number} {frame.headers.get('timestamp')}".encode() + body).hexdigest()
        if body.strip() == STOP_MESSAGE:
            target.send(self.target.queue, STOP_MESSAGE, key)
            source.acknowledge(frame)
            return True
        outcome = self.service.answer(body, partial(annotated, _ascii_xmi), is_xmi=True)
        if outcome.error:
            source.send(kept := f"{self.source.queue}.failed", body, key)
            self.tell(f"message {number}: {outcome.error}; it is kept on {kept}")
        if reply := outcome.result or self._unchanged(body):
            target.send(self.target.queue, reply, key)
        source.acknowledge(frame)
        self.n_notes += not outcome.error
        self.n_failed += bool(outcome.error)
        return False

    def _unchanged(self, body: bytes) -> bytes | None:
        """cTAKES may be waiting for this very note, but anything that is not XMI would end its run."""
        try:
            if len(body) <= self.service.job.max_xmi_bytes:
                parse_xmi(body)
            return body.decode().encode("ascii", "xmlcharrefreplace")
        except (InputError, UnicodeDecodeError):
            return None
