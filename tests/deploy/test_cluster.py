"""The chart against a real API server and Deployment controller."""

import json
import uuid

import pytest
import yaml

from tests.deploy.chart import CHART, EVERYTHING_ON, EXAMPLES, FORWARD, Release
from tests.deploy.cluster import control_plane
from tests.deploy.tools import Refused
from tests.support import reference, wait_for

pytestmark = pytest.mark.xdist_group("kubernetes")

TEXT = {"type": "string"}
SECRET_REFERENCE = {
    "type": "object",
    "properties": dict.fromkeys(["parameter", "name", "key"], TEXT),
}
# The reference folder lacks KEDA's definition of this kind; this is the part that the chart uses.
AUTHENTICATION = {
    "type": "object",
    "properties": {
        "secretTargetRef": {"type": "array", "items": SECRET_REFERENCE},
        "podIdentity": {
            "type": "object",
            "properties": dict.fromkeys(["provider", "identityOwner", "roleArn"], TEXT),
        },
    },
}
AUTHENTICATION_KIND = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "triggerauthentications.keda.sh"},
    "spec": {
        "group": "keda.sh",
        "scope": "Namespaced",
        "names": {"kind": "TriggerAuthentication", "plural": "triggerauthentications"},
        "versions": [
            {
                "name": "v1alpha1",
                "served": True,
                "storage": True,
                "schema": {
                    "openAPIV3Schema": {"type": "object", "properties": {"spec": AUTHENTICATION}}
                },
            }
        ],
    },
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("kubernetes")) as cluster:
        yield cluster


@pytest.fixture
def namespace(cluster):
    name = f"test-{uuid.uuid4().hex[:8]}"
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    resource = {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": name, "labels": labels},
    }
    cluster.kubectl("create", "-f", "-", input=json.dumps(resource))
    return name


def apply_strictly(cluster, namespace, *releases):
    """Helm itself lets unknown fields and Pod Security's warnings pass."""
    manifests = "".join(Release(values, "--namespace", namespace).text for values in releases)
    strict = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
    cluster.kubectl("apply", *strict, "-f", "-", input=manifests)


def upgrade(cluster, namespace, values):
    arguments = ["upgrade", "--install", "shop", CHART, "-n", namespace, "--values", "-"]
    cluster.helm(*arguments, input=json.dumps(values))


def config_name(pod):
    return pod["spec"]["volumes"][0]["projected"]["sources"][0]["configMap"]["name"]


def test_the_defaults_are_accepted(cluster, namespace):
    apply_strictly(cluster, namespace, {})


def test_the_notes_name_the_broker_the_topics_and_the_pipeline(cluster, namespace):
    config = {"kafka": {"bootstrap_servers": "a:9092"}, "input": {"topics": ["chats", "spans"]}}
    upgrade(cluster, namespace, {"config": config})
    notes = cluster.helm("get", "notes", "shop", "-n", namespace)
    assert "reads chats, spans from a:9092." in notes
    assert f"is {namespace}.shop." in notes


def test_everything_on_and_the_manual_s_examples_are_accepted(cluster, namespace):
    for kind in ("prometheusrules", "scaledobjects", "servicemonitors"):
        cluster.kubectl("create", "-f", reference(f"schemas/{kind}.yaml"))
    cluster.kubectl("create", "-f", "-", input=json.dumps(AUTHENTICATION_KIND))
    cluster.wait_for_definitions()
    everything = EVERYTHING_ON | {"config": EVERYTHING_ON["config"] | {"forward": FORWARD}}
    apply_strictly(cluster, namespace, everything, *EXAMPLES)


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"securityContext": {"allowPrivilegeEscalation": True}}, "PodSecurity"),
        ({"securityContext": {"readOnlyRoot": True}}, "unknown field"),
    ],
)
def test_the_validation_is_strict(cluster, namespace, values, complaint):
    with pytest.raises(Refused, match=complaint):
        apply_strictly(cluster, namespace, values)


def test_old_pods_keep_running_and_keep_their_config_while_new_ones_fail(cluster, namespace):
    def pods(count):
        return wait_for(lambda: len(now := cluster.list("pods", namespace)) == count and now)

    def configs():
        return {each["metadata"]["name"]: each["data"] for each in cluster.list("cm", namespace)}

    upgrade(cluster, namespace, {"replicas": 1, "files": {"a.md": "{{ a }} <no value>\n"}})
    (old,) = pods(1)
    good = configs()
    ready = {"type": "Ready", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}
    status = json.dumps({"status": {"phase": "Running", "conditions": [ready]}})
    name = old["metadata"]["name"]
    cluster.kubectl("patch", "pod", name, "-n", namespace, "--subresource=status", "-p", status)
    wait_for(lambda: cluster.list("deploy", namespace)[0]["status"].get("availableReplicas"))

    for typo in ("procesess", "prcesses"):
        upgrade(cluster, namespace, {"replicas": 1, "config": {typo: 2}})
        (new,) = (n for n, data in configs().items() if typo in yaml.safe_load(data["config.yaml"]))
        wait_for(lambda new=new: new in map(config_name, pods(2)))
        assert name in [pod["metadata"]["name"] for pod in pods(2)]
        assert good.items() <= configs().items()

    cluster.helm("rollback", "shop", 1, "-n", namespace)
    assert pods(1)[0]["metadata"]["name"] == name
    assert configs() == good


def test_an_upgrade_keeps_the_consumer_group(cluster, namespace):
    def group_after_upgrade():
        upgrade(cluster, namespace, {})
        pod = cluster.list("deploy", namespace)[0]["spec"]["template"]
        configs = {each["metadata"]["name"]: each["data"] for each in cluster.list("cm", namespace)}
        return yaml.safe_load(configs[config_name(pod)]["config.yaml"])["kafka"]["group_id"]

    assert [group_after_upgrade() for _ in range(2)] == [f"{namespace}.shop"] * 2
    # The first chart left no note, and named the group after the release.
    cluster.kubectl("annotate", "deploy", "--all", "-n", namespace, "evalstream/default-group-")
    assert [group_after_upgrade() for _ in range(2)] == ["shop"] * 2


def test_an_upgrade_rolls_the_pods_if_an_existing_config_map_changed(cluster, namespace):
    def pods_after_upgrade():
        upgrade(cluster, namespace, {"existingConfigMap": "mine"})
        return cluster.list("deploy", namespace)[0]["spec"]["template"]

    cluster.kubectl("create", "cm", "mine", "-n", namespace, "--from-literal=config.yaml=one")
    first = pods_after_upgrade()
    assert config_name(first) == "mine"
    assert pods_after_upgrade() == first
    cluster.kubectl("patch", "cm", "mine", "-n", namespace, "-p", '{"data":{"config.yaml":"two"}}')
    assert pods_after_upgrade() != first
