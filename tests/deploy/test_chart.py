"""What the chart renders."""

import base64
import re
import tomllib
from pathlib import Path

import pytest
import yaml

from evalstream.worker.config.load import DEFAULT_EVALUATORS, load, load_config
from evalstream.worker.kafka.clients import DRAIN_SECONDS
from tests.deploy.chart import CHART, EVERYTHING_ON, EXAMPLES, FORWARD, MANUAL, Release
from tests.deploy.scene import Scene
from tests.deploy.tools import Refused, run
from tests.support import ROOT, evalstream

STRIMZI = {
    "events-cluster-ca-cert": {"ca.crt": "brokers' CA", "ca.p12": "", "ca.password": ""},
    "scorer-tls": {"ca.crt": "clients' CA", "user.crt": "certificate", "user.key": "key"},
    "scorer": {"password": "password", "sasl.jaas.config": ""},
    "api-key": {"id": "the key", "secret": "its secret"},
}
AWKWARD_FILES = {
    "judges/helpfulness.md": "{{ output }} {{- .Values.x }} ${HOME} <no value>\n---\n# a: b\n\n\n",
    "judges_helpfulness.md": "another file, though its key would be the same",
    "my check.py": "  indented first\r\n\ttab \\n \"'\x00\x7f\x85\u2028\ufeff é😀 no newline ",
    "empty.txt": "",
}
KEDA = {"keda": {"enabled": True}}
MSK = {"mechanism": "OAUTHBEARER", "provider": "aws", "region": "eu-west-1"}
AZURE = {"mechanism": "OAUTHBEARER", "provider": "azure"}


def with_kafka(**keys):
    return {"config": {"kafka": keys}}


def test_lint_passes_and_the_version_is_the_package_s():
    run("helm", "lint", "--strict", CHART)
    package = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == package["version"]


def test_the_shortest_install(tmp_path):
    release = Release(
        {},
        "--set=image.repository=registry.example/evalstream",
        "--set=config.kafka.bootstrap_servers=broker:9092",
        "--set=config.input.topics=answers",
    )
    config = load_config(release.mount(tmp_path))
    assert (config.kafka.bootstrap_servers, config.input.topics) == (["broker:9092"], ["answers"])
    assert (config.kafka.group_id, config.http.host) == ("default.shop", "0.0.0.0")
    assert tuple(step.name for step in config.evaluators) == DEFAULT_EVALUATORS
    assert release.pod["automountServiceAccountToken"] is False
    assert (
        release.pod["terminationGracePeriodSeconds"]
        > 2 * DRAIN_SECONDS + config.http.linger_seconds
    )
    kinds = {"ConfigMap", "Deployment", "NetworkPolicy", "PodDisruptionBudget", "Service"}
    assert {resource["kind"] for resource in release.resources} == kinds


def test_releases_of_one_name_get_groups_of_their_own_and_an_upgrade_keeps_its_group(tmp_path):
    def groups(*options):
        kafka = load_config(Release({}, *options).mount(tmp_path)).kafka
        return kafka.group_id, kafka.former_group_id

    assert groups("--namespace=a") == ("a.shop", "shop")
    assert groups("--namespace=b") == ("b.shop", "shop")
    assert groups("--namespace=a", "--is-upgrade") == ("shop", "a.shop")
    assert groups("--set=config.kafka.group_id=mine") == ("mine", None)


def test_a_command_in_the_pod_finds_the_worker_s_config():
    own = {"name": "API_KEY", "value": "key"}
    (worker,) = Release({"env": [own]}).pod["containers"]
    config = worker["args"][worker["args"].index("--config") + 1]
    assert {"name": "EVALSTREAM_CONFIG", "value": config} in worker["env"]
    assert own in worker["env"]


def test_files_arrive_byte_for_byte(tmp_path):
    options = []
    for number, (path, text) in enumerate(AWKWARD_FILES.items()):
        (source := tmp_path / str(number)).write_bytes(text.encode())
        key = path.replace(".", "\\.") if number % 2 else path  # Helm splits at a bare dot
        options.append(f"--set-file=files.{key}={source}")
    folder = Release({}, *options).mount(tmp_path).parent
    assert {path: (folder / path).read_bytes().decode() for path in AWKWARD_FILES} == AWKWARD_FILES


def test_a_file_that_is_not_utf_8_is_refused_rather_than_altered(tmp_path):
    (source := tmp_path / "prompt.md").write_bytes("café".encode("latin-1"))
    with pytest.raises(Refused, match="not UTF-8"):
        Release({}, f"--set-file=files.prompt.md={source}")


@pytest.mark.parametrize("name", ["2nd", "shop.eu", "9" * 53, "a" * 53])
def test_any_release_name_gives_a_valid_service_name(name):
    (service,) = Release(name=name).all("Service")
    assert re.fullmatch(r"[a-z][a-z0-9-]{0,61}[a-z0-9]", service["metadata"]["name"])


def test_config_values_keep_their_meaning(tmp_path):
    terms = ["no", "0123", "{{ .Release.Name }}", "a: b\nc"]
    evaluators = [
        {"type": "banned_terms", "terms": terms},
        {"type": "length", "max_words": 10_000_000},
    ]
    config = Release({"config": {"evaluators": evaluators}}, name="no").mount(tmp_path)
    assert yaml.safe_load(config.read_text())["evaluators"] == evaluators
    assert load_config(config).kafka.former_group_id == "no"


def test_a_change_of_config_or_files_rolls_the_pods_and_no_other_does():
    def pods(values):
        return Release(values).spec("Deployment")["template"]

    before = pods({"files": {"a.py": "1"}})
    assert pods({"files": {"a.py": "2"}}) != before
    assert pods({"files": {"a.py": "1"}, "config": {"processes": 2}}) != before
    assert pods({"files": {"a.py": "1"}, "replicas": 5}) == before


def test_a_misspelt_score_stops_the_pod_before_its_worker_starts(tmp_path):
    route = {"topic": "review", "when": {"scores.refusal_detectd": True}}
    release = Release({"config": {"routes": [route]}})
    release.mount(tmp_path)
    check = evalstream(*release.arguments("check", tmp_path))
    assert check.returncode == 2
    assert "did you mean refusal_detected" in check.stderr


def test_strimzi_s_secrets_work_as_they_are(tmp_path):
    release = Release(EVERYTHING_ON | {"filesConfigMap": ""})
    kafka = load_config(release.mount(tmp_path, STRIMZI)).kafka
    paths = [kafka.tls.ca_file, kafka.tls.cert_file, kafka.tls.key_file, kafka.sasl.password_file]
    contents = [Path(f"{tmp_path}{path}").read_text() for path in paths]
    assert contents == ["brokers' CA", "certificate", "key", "password"]


def keda_parameters(release):
    secrets = STRIMZI | {
        secret["metadata"]["name"]: {
            key: base64.b64decode(value).decode() for key, value in secret["data"].items()
        }
        for secret in release.all("Secret")
    }
    references = release.spec("TriggerAuthentication")["secretTargetRef"]
    return {each["parameter"]: secrets[each["name"]][each["key"]] for each in references}


def test_keda_watches_each_topic_with_the_worker_s_credentials():
    release = Release(EVERYTHING_ON)
    assert "replicas" not in release.spec("Deployment")
    chat, search = release.spec("ScaledObject")["triggers"]
    assert chat["metadata"] == search["metadata"] | {"topic": "chat"}
    assert search["metadata"] == {
        "bootstrapServers": "one.kafka.svc:9093,two.kafka.svc:9093",
        "consumerGroup": "default.shop",
        "topic": "search",
        "lagThreshold": "10000",
        "offsetResetPolicy": "latest",
        "sasl": "scram_sha512",
        "tls": "enable",
        "version": "2.1.0",
    }
    (authentication,) = release.all("TriggerAuthentication")
    assert chat["authenticationRef"] == {"name": authentication["metadata"]["name"]}
    assert keda_parameters(release) == {
        "username": "scorer",
        "password": "password",
        "ca": "brokers' CA",
        "cert": "certificate",
        "key": "key",
    }


def test_oauth_reaches_both_the_worker_and_keda(tmp_path):
    url = "https://login.example/token"
    sasl = {"mechanism": "OAUTHBEARER", "token_url": url, "client_id": "me", "scope": "a b"}
    sasl["extensions"] = {"logicalCluster": "lkc-1", "identityPoolId": "pool-2"}
    secrets = {"password": {"name": "scorer"}}
    release = Release(with_kafka(sasl=sasl) | {"kafkaSecrets": secrets, "keda": {"enabled": True}})
    assert load_config(release.mount(tmp_path, STRIMZI)).kafka.sasl.client_secret_file
    assert keda_parameters(release) == {
        "username": "me",
        "password": "password",
        "oauthTokenEndpointUri": url,
        "scopes": "a,b",
        "oauthExtensions": "identityPoolId=pool-2,logicalCluster=lkc-1",
    }


@pytest.mark.parametrize("tls", [None, True, False, {}])
@pytest.mark.parametrize("sasl", [None, {"mechanism": "PLAIN", "username": "me"}])
def test_keda_uses_tls_exactly_when_the_worker_does(tls, sasl, tmp_path):
    secrets = {"password": {"name": "scorer" if sasl else ""}}
    values = {"kafkaSecrets": secrets, "keda": {"enabled": True}}
    release = Release(with_kafka(tls=tls, sasl=sasl) | values)
    (trigger,) = release.spec("ScaledObject")["triggers"]
    worker = load_config(release.mount(tmp_path, STRIMZI)).kafka
    assert ("tls" in trigger["metadata"]) == bool(worker.tls)


def test_keda_reads_the_secrets_behind_the_worker_s_variables():
    sasl = {"mechanism": "PLAIN", "username": "${ID}", "password": "${SECRET}"}
    env = [
        {"name": key.upper(), "valueFrom": {"secretKeyRef": {"name": "api-key", "key": key}}}
        for key in ("id", "secret")
    ]
    release = Release(with_kafka(sasl=sasl) | {"env": env} | KEDA)
    assert keda_parameters(release) == {"username": "the key", "password": "its secret"}


@pytest.mark.parametrize(
    ("sasl", "keda", "identity"),
    [
        ({}, {}, {"identityOwner": "workload"}),
        ({"role_arn": "arn:mine"}, {}, {"roleArn": "arn:mine"}),
        ({"role_arn": "a"}, {"podIdentity": {"identityOwner": "keda"}}, {"identityOwner": "keda"}),
    ],
)
def test_keda_signs_in_to_msk_with_the_worker_s_role(sasl, keda, identity):
    release = Release(with_kafka(sasl=MSK | sasl) | {"keda": {"enabled": True, **keda}})
    (trigger,) = release.spec("ScaledObject")["triggers"]
    expected = {"sasl": "oauthbearer", "saslTokenProvider": "aws_msk_iam", "tls": "enable"}
    assert (expected | {"awsRegion": "eu-west-1"}).items() <= trigger["metadata"].items()
    assert trigger["authenticationRef"] == {"name": "shop-evalstream"}
    assert release.spec("TriggerAuthentication") == {"podIdentity": {"provider": "aws", **identity}}


def test_keda_needs_no_credentials_to_read_the_lag_from_prometheus():
    config = {"kafka": {"sasl": AZURE}}
    keda = {"enabled": True, "prometheusAddress": "http://prometheus:9090", "lagThreshold": 10**6}
    release = Release({"config": config, "keda": keda}, "--namespace=llm")
    (trigger,) = release.spec("ScaledObject")["triggers"]
    assert (trigger["type"], trigger["metadata"]["threshold"]) == ("prometheus", "1000000")
    assert "authenticationRef" not in trigger and not release.all("TriggerAuthentication")
    with Scene() as scene:  # two pods report one partition, and another pipeline has lag too
        for pipeline, partition in [("llm.shop", 0), ("llm.shop", 0), ("llm.shop", 1), ("b", 2)]:
            scene.start(pipeline).stream.set_lag({("in", partition): 700})
        scene.wait(1)
        scene.shows(trigger["metadata"]["query"], 1400)


@pytest.mark.parametrize("group", [{}, {"by": "session_id"}])
def test_keda_does_not_take_the_calls_in_open_groups_for_lag(group):
    release = Release({"config": {"input": {"group": group}}} | KEDA)
    (trigger,) = release.spec("ScaledObject")["triggers"]
    assert trigger["metadata"]["consumerGroup"] == "default.shop.progress"


def test_common_labels_are_everywhere_but_in_selectors():
    values = EVERYTHING_ON | {"config": EVERYTHING_ON["config"] | {"forward": FORWARD}}
    labels = {"team": "42", "app.kubernetes.io/instance": "another"}
    release = Release(values | {"commonLabels": labels, "podLabels": {}})
    pods = [each["spec"]["template"] for each in release.all("Deployment")]
    for each in [*release.resources, *pods]:
        assert each["metadata"]["labels"]["team"] == "42"
        assert each["metadata"]["labels"]["app.kubernetes.io/instance"] == "shop"
        assert "team" not in str(each.get("spec", {}).get("selector"))


@pytest.mark.parametrize(
    ("values", "made", "used"),
    [
        ({}, [], None),
        ({"serviceAccountName": "mine"}, [], "mine"),
        ({"serviceAccount": {"create": True}}, ["shop-evalstream"], "shop-evalstream"),
        ({"serviceAccount": {"annotations": {"a": "b"}}, "serviceAccountName": "n"}, ["n"], "n"),
        # As after `helm upgrade --reuse-values` from a chart that lacked them.
        (dict.fromkeys(["serviceAccount", "commonLabels", "forwarder"]), [], None),
    ],
)
def test_a_service_account_is_made_only_on_request(values, made, used):
    release = Release(values | {"config": {"forward": FORWARD}})
    assert [each["metadata"]["name"] for each in release.all("ServiceAccount")] == made
    assert release.forwarder.pod.get("serviceAccountName") == used


@pytest.mark.parametrize("name", ["shop", "9" * 53])
def test_a_forwarder_runs_beside_the_worker_and_neither_selects_the_other_s_pods(name):
    values = {"config": {"forward": FORWARD}, "serviceMonitor": {"enabled": True}} | KEDA
    release = Release(values, name=name)
    for kind in ("Deployment", "Service", "ServiceMonitor", "NetworkPolicy"):
        names = {each["metadata"]["name"] for each in release.all(kind)}
        assert len(names) == 2 and max(map(len, names)) <= 63
    worker, forwarder = (each["spec"] for each in release.all("Deployment"))
    for one, other, command in ((worker, forwarder, "run"), (forwarder, worker, "forward")):
        assert one["template"]["spec"]["containers"][0]["args"][0] == command
        labels = other["template"]["metadata"]["labels"]
        assert not one["selector"]["matchLabels"].items() <= labels.items()
    assert ("replicas" in worker, forwarder["replicas"]) == (False, 1)


def test_the_dashboard_is_the_plain_file():
    release = Release(EVERYTHING_ON)
    dashboard = {"evalstream.json": (CHART / "dashboard.json").read_text()}
    assert dashboard in [each["data"] for each in release.all("ConfigMap")]


def test_alerts_can_be_dropped_and_linked_to_a_team_s_runbook():
    options = {"runbookUrl": "https://wiki.example/a", "disabledAlerts": ["EvalstreamDown"]}
    groups = Release({"prometheusRule": {"enabled": True, **options}}).spec("PrometheusRule")
    rules = [rule for group in groups["groups"] for rule in group["rules"] if "alert" in rule]
    links = {rule["alert"]: rule["annotations"]["runbook_url"] for rule in rules}
    assert "EvalstreamDown" not in links
    assert links["EvalstreamPiiLeaked"] == "https://wiki.example/a#evalstreampiileaked"


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"replicaCount": 3}, "replicaCount"),
        (
            {"config": {"input": {"schema_registry": {"url": "a", "headers": {"X-Api-Key": "b"}}}}},
            "X-Api-Key would be stored in a ConfigMap",
        ),
        ({"terminationGracePeriodSeconds": 10}, "terminationGracePeriodSeconds"),
        ({"config": {"http": {"host": "127.0.0.1"}}}, "host"),
        ({"config": {"evaluators": [{"type": "banned_terms", "terms": [False]}]}}, "terms"),
        ({"config": {"evaluators": [{"type": "pii", "allow": [123]}]}}, "allow"),
        ({"files": {"../a.py": ""}}, "inside the config's folder"),
        ({"files": {"config.yaml": ""}}, "other than config.yaml"),
        ({"files": {"a.py": ""}, "existingConfigMap": "mine"}, "replaces files"),
        (with_kafka(sasl={"mechanism": "PLAIN", "password": "x"}), "stored in a ConfigMap"),
        ({"config": {"forward": FORWARD | {"api_key": "x"}}}, "forward.api_key would be stored"),
        ({"config": {"input": {"schema_registry": {"token": "x"}}}}, "token would be stored"),
        (KEDA | with_kafka(sasl=AZURE), "set keda.prometheusAddress"),
        (KEDA | with_kafka(sasl={"mechanism": "PLAIN", "password": "${P}"}), "secretKeyRef"),
        (KEDA | with_kafka(sasl={"extensions": {"pool": "a,b"}}), "use one value"),
        ({"kafkaSecrets": {"password": {"name": "scorer"}}}, "needs config.kafka.sasl"),
        ({"keda": {"enabled": True, "minReplicas": 0}}, "minReplicas"),
        ({"keda": {"enabled": True}} | with_kafka(group_id="${G}"), "keda.metadata.consumerGroup"),
        ({"keda": {"enabled": True}} | with_kafka(tls={"ca_file": "a"}), "authenticationRef"),
        ({"prometheusRule": {"enabled": True, "disabledAlerts": ["Down"]}}, 'no alert "Down"'),
    ],
)
def test_values_that_cannot_work_are_refused(values, complaint):
    with pytest.raises(Refused, match=complaint):
        Release(values)


@pytest.mark.parametrize("values", EXAMPLES)
def test_the_worker_takes_the_config_of_each_example_in_the_manual(values, tmp_path, monkeypatch):
    for variable in re.findall(r"\$\{(\w+)\}", MANUAL):
        monkeypatch.setenv(variable, "value")
    release = Release(values, "--set=files.no_empty_promise.py=# a grader")
    assert load(release.mount(tmp_path, STRIMZI), strict=True).chains.all
