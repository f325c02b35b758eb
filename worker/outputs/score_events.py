"""One message for each score event, keyed by its observation."""

import msgspec

from evalstream.worker.kafka.records import Message
from evalstream.worker.scoring.events import ScoreEvent
from evalstream.worker.scoring.result import Output, Scored

# No usable topic refuses a record this small, so it needs no shortened form.
ALWAYS_FITS_BYTES = 2000

_encode = msgspec.json.Encoder().encode


class ScoreEvents(Output):
    def scored(self, batch: list[Scored]) -> list[Message]:
        messages = []
        for each in batch:
            value = self.encode(each.event, each)
            message = Message(self.topic, each.event.observation_id.encode(), value)
            if len(value) > ALWAYS_FITS_BYTES * self.copies(each.event):
                short = each.event.shortened(each.position)
                key = short.observation_id.encode()
                message.shortened = Message(self.topic, key, self.encode(short, None))
            messages.append(message)
        return messages

    def encode(self, event: ScoreEvent, source: Scored | None) -> bytes:
        """A shortened event comes without its source, so that nothing lengthens it again."""
        return _encode(event)

    def copies(self, event: ScoreEvent) -> int:
        """How often its encoding repeats the ids and labels, as a shortened one would too."""
        return 1
