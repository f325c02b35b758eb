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
            if len(value) > ALWAYS_FITS_BYTES:
                message.shortened = self._shortened(each)
            messages.append(message)
        return messages

    def encode(self, event: ScoreEvent, source: Scored | None) -> bytes:
        """A shortened event comes without its source, so that nothing lengthens it again."""
        return _encode(event)

    def _shortened(self, scored: Scored) -> Message | None:
        """None if there is nothing to cut, as is usual in OTLP, which is slow to encode again."""
        short = scored.event.shortened(scored.position)
        if len(_encode(short)) >= len(_encode(scored.event)):
            return None
        return Message(self.topic, short.observation_id.encode(), self.encode(short, None))
