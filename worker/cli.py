"""The command line. Each command imports what it needs, so that `--help` is quick."""

import re
import sys
import time
from collections.abc import Coroutine
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from evalstream.worker.errors import FatalError
from evalstream.worker.terminal import printable

if TYPE_CHECKING:
    from evalstream.worker.commands.gate import Threshold
    from evalstream.worker.config.load import Setup

T = TypeVar("T")

_AGO = re.compile(r"(\d{1,6})([smhd])")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}

config_option = click.option(
    "--config",
    "-c",
    type=click.Path(path_type=Path),
    metavar="FILE",
    envvar="EVALSTREAM_CONFIG",
    help="The config file. Default: the one that EVALSTREAM_CONFIG names, or every key's default.",
)
log_level_option = click.option(
    "--log-level", type=click.Choice(["info", "warning", "error"]), default="info"
)
files_argument = click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)


def _moment(text: str) -> datetime:
    from evalstream.worker.formats.loose import parse_time

    if ago := _AGO.fullmatch(text):
        seconds = timedelta(**{_UNITS[ago[2]]: int(ago[1])}).total_seconds()
        return datetime.fromtimestamp(max(0, time.time() - seconds), UTC)
    if moment := parse_time(text):
        return moment
    raise ValueError(f"expected a time such as 2026-03-01T09:00:00Z or 2h (ago), not {text!r}")


def _threshold(text: str) -> "Threshold":
    from evalstream.worker.commands.gate import Threshold

    return Threshold.parse(text)


def _share(text: str) -> float:
    from evalstream.worker.commands.gate import parse_share

    return parse_share(text)


def _load(config: Path | None, *, strict: bool = False) -> "Setup":
    from evalstream.worker.config.load import load

    return load(config, strict=strict)


def _log_from(level: str) -> None:
    import logging

    from evalstream.worker.logs import configure_logging

    configure_logging(logging.getLevelNamesMapping()[level.upper()])


def _run(job: Coroutine[Any, Any, T]) -> T:
    import asyncio

    return asyncio.run(job)


class _Command(click.Command):
    def invoke(self, ctx: click.Context) -> Any:
        from evalstream.worker.logs import configure_logging

        configure_logging()
        try:
            return super().invoke(ctx)
        except FatalError as error:
            click.echo(f"error: {printable(str(error))}", err=True)
            sys.exit(error.exit_code)


class _Commands(click.Group):
    command_class = _Command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evalstream", prog_name="evalstream")
def main() -> None:
    """Score every LLM answer on a Kafka stream.

    Exits with 1 after a failure, unreadable input or a missed threshold, and with 2 for a mistake
    in the options or the config.
    """


@main.command()
@config_option
@log_level_option
def run(config: Path | None, log_level: str) -> None:
    """Run the worker until SIGTERM or SIGINT."""
    from evalstream.worker.commands.run import run_worker

    _log_from(log_level)
    _run(run_worker(_load(config)))


@main.command()
@config_option
@log_level_option
@click.option("--port", type=click.IntRange(0, 65535), help="Instead of the config's http.port.")
@click.option("--dead-letters", is_flag=True, help="Send the scores that were given up, and end.")
@click.option("--since", type=_moment, metavar="TIME", help="Only those given up since, as in 2h.")
def forward(
    config: Path | None,
    log_level: str,
    port: int | None,
    dead_letters: bool,
    since: datetime | None,
) -> None:
    """Send the score topic on to Langfuse or Phoenix, until SIGTERM or SIGINT."""
    from evalstream.worker.commands.forward import run_forwarder, send_dead_letters

    if since and not dead_letters:
        raise click.UsageError("--since needs --dead-letters")
    _log_from(log_level)
    loaded = _load(config).config
    _run(send_dead_letters(loaded, since) if dead_letters else run_forwarder(loaded, port))


@main.command()
@config_option
@click.option("--explain", is_flag=True, help="Show what was found in each record, and what ran.")
@click.option(
    "--require",
    "thresholds",
    multiple=True,
    type=_threshold,
    metavar="THRESHOLD",
    help="Exit 1 unless a score's mean or rate meets this, as in 'refusal_detected <= 5%'.",
)
@click.option(
    "--allow-unscored",
    type=_share,
    metavar="SHARE",
    help="The share of calls that may go unchecked, as in 2%. With --require, the default is 0.",
)
@click.option(
    "--compare",
    metavar="LABEL=VALUE",
    help="Compare these answers with the rest. Exit 1 if they are worse, and 3 if that is unclear.",
)
@click.option(
    "--bad",
    multiple=True,
    metavar="SCORE",
    help="What --compare counts: refusal_detected (the default), score=value, or 'score < 0.5'.",
)
@click.option(
    "--factor",
    type=click.FloatRange(1, 100, min_open=True),
    help="How many times as many bad answers --compare must catch. Default: 2.",
)
@files_argument
def score(
    config: Path | None,
    explain: bool,
    thresholds: tuple["Threshold", ...],
    allow_unscored: float | None,
    compare: str | None,
    bad: tuple[str, ...],
    factor: float | None,
    files: tuple[str, ...],
) -> None:
    """Score FILES (- is stdin) with no broker, and print the score events."""
    from evalstream.worker.commands.compare import Comparison
    from evalstream.worker.commands.score import score_files

    if compare is None and (bad or factor):
        raise click.UsageError("--bad and --factor need --compare")
    setup = _load(config)
    comparison = None if compare is None else Comparison(compare, setup.config.labels, bad, factor)
    run = score_files(
        setup, files, thresholds, comparison, explain=explain, allow_unscored=allow_unscored
    )
    sys.exit(_run(run))


@main.command()
@config_option
@click.option("--since", type=_moment, metavar="TIME", help="Default: 1h, or any time for an ID.")
@click.option("--until", type=_moment, metavar="TIME", help="Default: now.")
@click.option(
    "--when",
    multiple=True,
    metavar="CONDITION",
    help="Such as 'scores.pii_leaked: true'. Given several times, all must hold.",
)
@click.option("--dead-letters", is_flag=True, help="List dead letters instead, with their reasons.")
@click.option("--limit", type=click.IntRange(1), default=20, metavar="N", help="Default: 20 hits.")
@click.option("--reveal", is_flag=True, help="Do not mask PII.")
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON a hit, unshortened.")
@click.argument("id", required=False)
def inspect(config: Path | None, reveal: bool, as_json: bool, **wanted: Any) -> None:
    """Show the answers behind scores, the newest first.

    ID is that of an observation or a trace. TIME is when an answer was scored, in RFC 3339 (UTC
    unless it says otherwise) or as a time ago: 90s, 15m, 2h, 7d.
    """
    from evalstream.worker.commands.inspect import Query, inspect
    from evalstream.worker.runtime import tune_memory_for_batches

    query = Query(**wanted)
    if query.id == "":
        raise click.UsageError("ID is empty")
    if not (query.since or query.id):
        query.since = (query.until or datetime.now(UTC)) - timedelta(hours=1)
    if query.since and query.until and query.until <= query.since:
        raise click.UsageError("--until must be later than --since")
    if query.dead_letters and query.when:
        raise click.UsageError("a dead letter has no scores or fields for --when to test")
    tune_memory_for_batches()
    _run(inspect(_load(config), query, as_json=as_json, reveal=reveal))


@main.command()
@click.option("--keep-running", is_flag=True, help="Stay up afterwards, to take your own events.")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
def demo(keep_running: bool, file: str | None) -> None:
    """Watch the worker score sample traffic, or FILE's events, on an embedded broker.

    That broker keeps only 5 MiB a partition, and `replay` finds no records on it.
    """
    from evalstream.worker.commands.demo import demo

    sys.exit(0 if _run(demo(file, keep_running=keep_running)) else 1)


@main.command()
@config_option
@click.option("--connect", is_flag=True, help="Also try the broker and the topics.")
def check(config: Path | None, connect: bool) -> None:
    """Validate the config and load every evaluator."""
    from evalstream.worker.commands.check import check

    _run(check(_load(config, strict=True), connect=connect))


@main.command()
@config_option
@click.option("--from", "start", required=True, type=_moment, metavar="TIME", help="Such as 2h.")
@click.option("--to", "end", type=_moment, metavar="TIME", help="Default: the topic's present end.")
@click.option("--topic", metavar="NAME", help="Default: the score topic's name and '.replay'.")
def replay(config: Path | None, start: datetime, end: datetime | None, topic: str | None) -> None:
    """Score a range of time again, into a topic of its own.

    TIME is RFC 3339 (UTC unless it says otherwise), or a time ago: 90s, 15m, 2h, 7d.
    """
    from evalstream.worker.commands.replay import Period, replay

    if end and end <= start:
        raise click.UsageError("--to must be later than --from")
    _run(replay(_load(config), Period(start, end), topic))


@main.command()
@click.argument("name", type=click.Choice(["config", "observation", "score"]))
def schema(name: str) -> None:
    """Print the JSON Schema of the config or of an event."""
    from evalstream.worker.commands.schema import schema_text

    click.echo(schema_text(name))


@main.command()
@config_option
@click.option("--output", "-o", type=click.Path(path_type=Path), default="baseline.json")
@click.option("--service", metavar="NAME", help="Count every answer as this service's.")
@files_argument
def baseline(
    config: Path | None, output: Path, service: str | None, files: tuple[str, ...]
) -> None:
    """Write a drift baseline from FILES of known-good traffic."""
    from evalstream.worker.commands.baseline import write_baseline
    from evalstream.worker.config.load import load_config

    sys.exit(0 if _run(write_baseline(load_config(config), files, output, service)) else 1)
