"""Scores without scorer processes, where starting them would take longer than the work."""

import signal

from evalstream.worker.formats.record import Record
from evalstream.worker.scoring.core import Plan
from evalstream.worker.scoring.pool import MAX_BATCH_RECORDS
from evalstream.worker.scoring.result import Result
from evalstream.worker.scoring.scorer import core_for


class OwnProcess:
    """Stands in for a `ScorerPool`. Only built-in checks may run here, as nothing can be killed."""

    size = 1
    batch_records = MAX_BATCH_RECORDS

    def __init__(self, plan: Plan) -> None:
        self._core = core_for(plan)

    def batch_observations(self) -> int:
        return MAX_BATCH_RECORDS

    async def score(self, records: list[Record]) -> list[Result]:
        # asyncio would put Ctrl-C off until the batch is done, and a schema can take 1 s a record.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            return [self._core.score(records)]
        finally:
            signal.signal(signal.SIGINT, previous)
