"""`evalstream run`: the worker."""

import sys
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

import structlog

from evalstream.worker.config.load import Setup
from evalstream.worker.config.model import Config
from evalstream.worker.metrics.registry import Registry
from evalstream.worker.metrics.stream import GroupMetrics
from evalstream.worker.runtime import tune_memory_for_batches, until_first_ends
from evalstream.worker.stream.health import STUCK_SECONDS, Health
from evalstream.worker.stream.live import LiveStream
from evalstream.worker.stream.peers import config_digest
from evalstream.worker.stream.pipeline import Pipeline, open_pipeline
from evalstream.worker.stream.service import serve
from evalstream.worker.stream.subscription import Subscription, Work

log = structlog.get_logger()


async def run_worker(setup: Setup) -> None:
    tune_memory_for_batches()
    # A scrape runs in a thread, for which the loop would else wait 5 ms after each system call.
    sys.setswitchinterval(0.0002)
    await serve(setup.config.http, Registry(setup.config.kafka.group_id), partial(_work, setup))


async def _work(setup: Setup, registry: Registry, health: Health, metrics_url: str) -> None:
    config = setup.config
    from_latest = config.input.start == "latest"
    subscription = Subscription(config.kafka, config.topics, from_latest, config_digest(setup))
    async with open_pipeline(setup, registry) as pipeline:
        work, watches = _work_of(pipeline, config, registry)
        stream = LiveStream(subscription, work)
        health.liveness_checks.append(
            lambda: "a scorer is stuck" if pipeline.pool.silent_seconds > STUCK_SECONDS else None
        )
        health.readiness_checks = [lambda: pipeline.problem, stream.why_not_ready]
        pipeline.metrics.watch_readiness(lambda: health.why_not_ready() is None)
        log.info(
            "started",
            pipeline=config.kafka.group_id,
            topics=config.input.topics,
            evaluators=[step.name for step in setup.chains.default.steps],
            scorers=pipeline.pool.size,
            metrics=metrics_url,
        )
        await until_first_ends(stream.run(), *(watch() for watch in watches))


def _work_of(
    pipeline: Pipeline, config: Config, registry: Registry
) -> tuple[Work, list[Callable[[], Coroutine[Any, Any, None]]]]:
    """And what must run beside it."""
    source, keyed = config.input, {route.topic for route in config.routes if route.key}
    if not (source.group or keyed):
        return pipeline, []
    from evalstream.worker.stream.flow import FlowWatch
    from evalstream.worker.stream.grouping import GroupingWork

    work: Work = pipeline
    own, router = FlowWatch(config.kafka), FlowWatch(config.kafka)
    if keyed:
        own.follow(config.kafka.group_id, tuple(source.topics))
        pipeline.stamp = partial(own.stamp, keyed)
    if source.group:
        work = GroupingWork(pipeline, source, source.group, GroupMetrics(registry), router)
    return work, [own.run, router.run]
