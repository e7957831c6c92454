"""A STOMP connection to ActiveMQ Artemis that reports a loss, and sends only with a receipt."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

import stomp

_HEARTBEAT_MILLISECONDS = 60_000
_ANSWER_SECONDS = 60
# The broker sends little ahead, so that a second bridge on the queue gets its share.
_WINDOW_BYTES = 1


class ConnectionLostError(Exception):
    pass


class RefusedError(ConnectionLostError):
    """A broker that is shutting down refuses things too."""


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    queue: str

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class _Listener:
    """Runs in stomp.py's thread, and hands everything on."""

    def __init__(self) -> None:
        self.messages: SimpleQueue[Any] = SimpleQueue()
        self.answers: SimpleQueue[Any] = SimpleQueue()
        self.on_message = self.messages.put
        self.on_connected = self.on_receipt = self.on_error = self.answers.put

    def on_disconnected(self) -> None:
        self.messages.put(None)
        self.answers.put(None)


class Connection:
    """Each method raises ConnectionLostError if the broker is gone."""

    def __init__(self, address: Address) -> None:
        # Its log can hold a message's body.
        logging.getLogger("stomp.py").disabled = True
        self._address = address
        self._listener = _Listener()
        self._stomp = stomp.Connection12(
            [(address.host, address.port)],
            heartbeats=(_HEARTBEAT_MILLISECONDS, _HEARTBEAT_MILLISECONDS),
            auto_decode=False,
            reconnect_attempts_max=1,
            try_loopback_connect=False,
        )
        self._stomp.set_listener("clinicas", self._listener)
        self._request(lambda _: self._stomp.connect(address.user, address.password), "the user name or password")

    def _request(self, call: Callable[[dict[str, str]], None], subject: str) -> None:
        try:
            call({"receipt": uuid4().hex})
            answer = self._listener.answers.get(timeout=_ANSWER_SECONDS)
        except (stomp.exception.StompException, OSError, Empty):
            answer = None
        if answer is None or answer.cmd == "ERROR":
            self.close()
        if answer is None:
            raise ConnectionLostError
        if answer.cmd == "ERROR":
            raise RefusedError(f"the broker at {self._address} refused {subject}; its own log says why")

    def subscribe(self) -> None:
        queue = self._address.queue
        settings = {"subscription-type": "ANYCAST", "consumer-window-size": str(_WINDOW_BYTES)}
        self._request(
            lambda h: self._stomp.subscribe(queue, "1", "client-individual", settings | h), f"the queue {queue}"
        )

    def receive(self) -> Any:
        while True:
            # It wakes each second, since Windows cannot interrupt a wait.
            with suppress(Empty):
                if (frame := self._listener.messages.get(timeout=1)) is None:
                    raise ConnectionLostError
                return frame

    def acknowledge(self, frame: Any) -> None:
        self._request(lambda h: self._stomp.ack(frame.headers["ack"], receipt=h["receipt"]), "an acknowledgement")

    def send(self, queue: str, body: bytes, key: str) -> None:
        """The broker drops a message whose key it has seen, so one that is sent again arrives once."""
        settings = {"destination-type": "ANYCAST", "persistent": "true", "_AMQ_DUPL_ID": key}
        self._request(lambda h: self._stomp.send(queue, body, headers=settings | h), f"a message for {queue}")

    def close(self) -> None:
        with suppress(stomp.exception.StompException, OSError):
            self._stomp.transport.disconnect_socket()
