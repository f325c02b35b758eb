"""Scores without scorer processes, where starting them would take longer than the work."""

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
        return [self._core.score(records)]
