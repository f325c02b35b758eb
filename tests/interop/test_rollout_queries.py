"""The rollout templates' and the comparing panels' queries, on a real Prometheus."""

import re
import shlex
import time

import pytest
import yaml
from prometheus_client import start_http_server

from deploy.dashboard.changes import CHANGES
from evalstream.worker.commands.compare import Counts
from evalstream.worker.config.load import load
from evalstream.worker.metrics.registry import Registry
from evalstream.worker.metrics.scores import ScoreMetrics
from tests.deploy import grafana
from tests.deploy.chart import Release
from tests.deploy.prometheus import scraping, write_history
from tests.rollouts import in_the_manual, tally, templates
from tests.support import wait_for

PIPELINE = "default.scoring"  # what the chart's command in the manual gives
EVIDENCE = 'variant:evalstream_scores:evidence6h{value="true"}'
VARIANTS = {"v1": Counts(900, 18), "v2": Counts(100, 9), "v3": Counts(100, 0), "v4": Counts(1, 0)}


class Hurried(Release):
    """Its rules look back by the two seconds that `scraping` leaves between evaluations."""

    def spec(self, kind):
        spec = super().spec(kind)
        for group in spec.get("groups", ()):
            for rule in group["rules"]:
                rule["expr"] = re.sub(r"offset 1m\b", "offset 2s", rule["expr"])
        return spec


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    """v2 is worse, v3 has passed, and v4 has too few answers. Two days ago, none was rude."""
    folder, registry = tmp_path_factory.mktemp("rollouts"), Registry(PIPELINE)
    release = Hurried({"serviceMonitor": {"enabled": True}, "prometheusRule": {"enabled": True}})
    metrics = ScoreMetrics(registry, load(None).chains, None, ["variant"])
    labels = f'namespace="llm",pipeline="{PIPELINE}",service="support-bot",environment="production"'
    parts = [f'score="rude",{part}' for part in ('value="false"', 'le="+Inf"')]
    past = {f"part:evalstream_scores:increase1h{{{labels},{part}}}": 1000 for part in parts}
    write_history(folder, {(int(time.time()) // 3600 - 48) * 3600: past})
    server, _ = start_http_server(0, "127.0.0.1", registry.collectors)

    def is_decided():
        metrics.add(tally(VARIANTS))
        metrics.add(tally({"v1": Counts(100, 30)}, "rude"))
        found = {labels["variant"]: value for labels, value in prometheus.query(EVIDENCE)}
        return found.get("v2", 0) >= 3 and found.get("v3", 0) <= -3

    with server, scraping(f"127.0.0.1:{server.server_port}", release, folder) as prometheus:
        wait_for(is_decided)
        yield prometheus
        server.shutdown()


def values(prometheus, query, variables):
    filled = re.sub(r"\{\{ ?(?:args|variables)\.(\w+) ?\}\}", lambda m: variables[m[1]], query)
    return [value for _, value in prometheus.query(filled)]


def test_argo_s_query_with_the_manual_s_arguments(prometheus):
    spec = templates("argo")["evalstream"]["spec"]
    given = in_the_manual("rollout")["steps"][-1]["analysis"]["args"]
    arguments = {each["name"]: each.get("value") for each in spec["args"] + given}
    query = spec["metrics"][0]["provider"]["prometheus"]["query"]
    (worse,), (passed,), missing = (
        values(prometheus, query, arguments | {"variant": each}) for each in ("v2", "v3", "typo")
    )
    assert worse >= 3
    assert passed <= -3
    assert missing == []


def test_flagger_s_queries_with_the_manual_s_variables(prometheus):
    def shown(metric, variant):
        query = templates("flagger")[metric["templateRef"]["name"]]["spec"]["query"]
        return values(prometheus, query, metric["templateVariables"] | {"variant": variant})

    evidence, undecided = in_the_manual("canary")["metrics"]
    assert shown(evidence, "v2")[0] > evidence["thresholdRange"]["max"] > shown(evidence, "v3")[0]
    assert shown(undecided, "v3") == [0]
    assert shown(undecided, "v4")[0] >= 1
    assert shown(evidence, "typo") == []  # which Flagger counts as a failed check


def test_the_panels_have_data(prometheus):
    drift, canary = (
        grafana.expand(panel["targets"][0]["expr"], "10m", pipeline=PIPELINE) for panel in CHANGES
    )
    ((_, shift),) = wait_for(lambda: prometheus.query(drift))
    assert shift == pytest.approx(0.3, rel=0.2)
    lines = {(labels["variant"], labels["value"]) for labels, _ in prometheus.query(canary)}
    assert lines == {(variant, "true") for variant in VARIANTS}


def test_the_drift_alert_s_command_asks_for_the_score(prometheus):
    def drifting():
        alerts = prometheus.api("alerts")["alerts"]
        return [each for each in alerts if each["labels"]["alertname"] == "EvalstreamScoreDrift"]

    (alert,) = wait_for(drifting)
    sentence, command = alert["annotations"]["description"].splitlines()
    assert sentence.startswith('The score "rude" of "support-bot" in "production" has shifted')
    assert yaml.safe_load(shlex.split(command)[-1]) == {"scores.rude": {"exists": True}}
