"""The queue of replies, and the receiver that reads it.

cTAKES takes whatever is next on this queue for the reply to its note. So nothing may be left there for a later run.
"""

import json
from uuid import uuid4

from clinicas.bridge.broker import STOP_MESSAGE, Connection


class ReplyQueue:
    """The queue that cTAKES reads."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.queue = connection.address.queue
        self.abandoned_queue = f"{self.queue}.abandoned"
        connection.create_queue(self.queue)

    def receivers(self) -> dict[str, int]:
        """Returns when each receiver connected, in milliseconds since 1970, by its session's id."""
        consumers = json.loads(self._connection.manage(self.queue, "listConsumersAsJSON"))
        return {item["sessionID"]: item["creationTime"] for item in consumers if not item["browseOnly"]}

    def send(self, reply: bytes, key: str) -> None:
        """Sends a reply. One with the key of an earlier reply is dropped."""
        self._connection.send(self.queue, reply, key)

    def send_stop(self) -> None:
        """Sends the stop message. `PbjReceiverAE` never reads it, so it must not outlast the broker."""
        self._connection.send(self.queue, STOP_MESSAGE, uuid4().hex, {"persistent": "false", "clinicasStop": "true"})

    def count_unread(self) -> int:
        """Returns how many messages no receiver has acknowledged, the stop message among them."""
        return int(self._connection.manage(self.queue, "getMessageCount"))

    def withdraw(self) -> int:
        """Takes off the queue what was sent before its present receivers came, or everything if it has none.

        Returns:
            How many replies were moved to the queue of abandoned ones. A stop message is deleted.
        """
        receivers = self.receivers()
        is_old = f"AMQTimestamp < {min(receivers.values())}" if receivers else "AMQTimestamp >= 0"
        self._connection.manage(self.queue, "removeMessages", f"{is_old} AND clinicasStop IS NOT NULL")
        if not self._connection.manage(self.queue, "countMessages", is_old):
            return 0
        self._connection.create_queue(self.abandoned_queue)
        return int(self._connection.manage(self.queue, "moveMessages", is_old, self.abandoned_queue))
