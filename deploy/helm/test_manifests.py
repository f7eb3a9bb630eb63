"""The Helm chart and the Compose file. Run by deploy/check-manifests.sh."""

import json
import os
import re
import signal
import subprocess
import time
import urllib.request
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/weir"
BINARY = os.environ.get("MANIFESTS_BINARY")
OLDEST_AND_NEWEST_KUBERNETES = ("1.27", "1.37")

needs_binary = pytest.mark.skipif(not BINARY, reason="check-manifests.sh was given no binary")

FILES = {
    "pipeline.properties": "name=outranked\r\nkafka.bootstrap.servers=embedded\r\n",
    "targets/prod.properties": "mode=realtime\nstate.dir=/outranked\ncity=Zürich\n",
    "sample/ids/1.json": '{"id": 1}\n{"id": 2}\n',
    "bronze/all.sql": """  -- {{ not a template }}
CREATE STREAMING TABLE bronze AS SELECT * FROM STREAM
\tread_files('sample/ids', format => 'json', schema => 'id INT');""",
    "gold/by day/all.sql": """CREATE MATERIALIZED VIEW gold AS SELECT count(*) AS n,
        '${city}' AS city, '${large}' AS large, '${odd}' AS odd, '${region}' AS region,
        length(secret('db', 'key')) AS secret FROM bronze;""",
}
SECRETS = {"logins": {"token": "open-sesame\n"}}
SMALLEST = {"image": {"repository": "registry.example.com/weir"}, "pipeline": {"name": "shop"}}
BASE = SMALLEST | {
    "pipeline": {"name": "shop", "target": "prod", "files": FILES},
    "secrets": list(SECRETS),
    "env": [{"name": "WEIR_REGION", "value": "north"}],
    "settings": {
        "large": 1000000,
        "odd": "$(WEIR_NAME) $${x}, a=b",
        "http.token": "${file:/run/secrets/logins/token}",
        "secrets.db.key": "${file:/run/secrets/logins/token}",
    },
}
GOLD = {
    "n": 2,
    "city": "Zürich",
    "large": "1000000",
    "odd": "$(WEIR_NAME) ${x}, a=b",
    "region": "north",
    "secret": 11,
}
CLUSTER = BASE | {"cluster": {"enabled": True}, "replicaCount": 3}
SCALED = CLUSTER | {"autoscaling": {"enabled": True, "bootstrapServers": "kafka:9092"}}
TRIGGERED = BASE | {"mode": "triggered"}
EXTRAS = {
    "imagePullSecrets": [{"name": "pull"}],
    "envFrom": [{"secretRef": {"name": "more"}}],
    "persistence": {"existingClaim": "mine"},
    "extraVolumes": [{"name": "landing", "persistentVolumeClaim": {"claimName": "landing"}}],
    "extraVolumeMounts": [{"name": "landing", "mountPath": "/landing"}],
    "podAnnotations": {"a": "1"},
    "podLabels": {"b": "2"},
    "nodeSelector": {"disk": "ssd"},
    "tolerations": [{"operator": "Exists"}],
    "affinity": {"nodeAffinity": {}},
    "topologySpreadConstraints": [
        {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"}
    ],
}
IN_CLUSTER = "ConfigMap PodDisruptionBudget Service StatefulSet"
MODES = {
    "smallest": (SMALLEST, "PersistentVolumeClaim Service StatefulSet"),
    "realtime": (BASE | EXTRAS | {"mode": "realtime"}, "ConfigMap Service StatefulSet"),
    "triggered": (TRIGGERED, "ConfigMap CronJob PersistentVolumeClaim"),
    "cluster": (CLUSTER | {"persistence": {"storageClass": "fast"}}, IN_CLUSTER),
    "no volumes": (CLUSTER | {"persistence": {"enabled": False}}, IN_CLUSTER),
    "autoscaled": (SCALED, IN_CLUSTER + " ScaledObject"),
}
each_mode = pytest.mark.parametrize("mode", MODES)


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def output(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def render(values):
    text = output("helm", "template", "shop", CHART, "--values=-", input=json.dumps(values))
    return {item["kind"]: item for item in yaml.safe_load_all(text) if item}


def pod_of(objects):
    owner = objects.get("StatefulSet") or objects["CronJob"]["spec"]["jobTemplate"]
    return owner["spec"]["template"]


@each_mode
def test_the_chart_passes_lint(mode):
    output("helm", "lint", "--strict", CHART, "--values=-", input=json.dumps(MODES[mode][0]))


@each_mode
def test_each_mode_renders_valid_objects(mode):
    values, kinds = MODES[mode]
    objects = render(values)
    assert set(objects) == set(kinds.split())
    objects.pop("ScaledObject", None)  # KEDA's own kind, of which the validator has no schema
    for item in objects.values():
        for version in OLDEST_AND_NEWEST_KUBERNETES:
            kubernetes_validate.validate(item, version, strict=True)

    pod = pod_of(objects)["spec"]
    claims = objects.get("StatefulSet", {}).get("spec", {}).get("volumeClaimTemplates", [])
    volumes = [item["name"] for item in pod["volumes"] + [claim["metadata"] for claim in claims]]
    [container] = pod["containers"]
    assert sorted(volumes) == sorted(mount["name"] for mount in container["volumeMounts"])
    assert container["securityContext"]["readOnlyRootFilesystem"]


def test_keda_owns_the_size_and_watches_the_pipelines_id():
    objects = render(SCALED | {"settings": {"prefix": "eu."}})
    assert "replicas" not in objects["StatefulSet"]["spec"]
    assert objects["StatefulSet"]["spec"]["podManagementPolicy"] == "Parallel"
    scaler = objects["ScaledObject"]["spec"]
    assert scaler["scaleTargetRef"]["name"] == objects["StatefulSet"]["metadata"]["name"]
    assert scaler["triggers"][0]["metadata"]["consumerGroup"] == "eu.shop.prod"


def test_a_changed_file_replaces_the_pods():
    changed = BASE["pipeline"] | {"files": FILES | {"bronze/all.sql": ""}}
    assert pod_of(render(BASE)) != pod_of(render(BASE | {"pipeline": changed}))


def scaled(**autoscaling):
    return SCALED | {"autoscaling": SCALED["autoscaling"] | autoscaling}


def with_file(path):
    return {"pipeline": {"name": "shop", "files": {path: ""}}}


REFUSALS = {
    "image.repository is not set": {"image": {}},
    "pipeline.name is not set": {"pipeline": {}},
    "More than one replica needs cluster.enabled=true": {"replicaCount": 2},
    "Set persistence.enabled=true": {"persistence": {"enabled": False}},
    "Autoscaling needs cluster.enabled=true": {"autoscaling": {"enabled": True}},
    "cannot run in triggered mode": CLUSTER | {"mode": "triggered"},
    "cannot run in realtime mode": CLUSTER | {"mode": "realtime"},
    "cannot share persistence.existingClaim": CLUSTER | {"persistence": {"existingClaim": "a"}},
    "more than autoscaling.maxReplicas": scaled(minReplicas=5),
    "more than cluster.shards": scaled(maxReplicas=17),
    "Set autoscaling.bootstrapServers": scaled(bootstrapServers=""),
    "Set autoscaling.consumerGroup": SCALED | {"settings": {"prefix": "${env:USER}."}},
    "Remove it from settings, and use persistence": {"settings": {"State.Dir": "/tmp"}},
    "Remove it from env, and use cluster.enabled": {"env": [{"name": "WEIR_CLUSTER"}]},
    "not a plain relative path": with_file("../a.sql"),
    "has no .sql file": with_file("pipeline.properties"),
    "'/mode': value must be one of": {"mode": "fast"},
    "'/cluster/shards': minimum": {"cluster": {"shards": 0}},
    "'/settings/kafka': got object": {"settings": {"kafka": {"bootstrap": "a"}}},
    "'replicas' not allowed": {"replicas": 3},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_wrong_values_are_refused(message):
    done = run("helm", "template", CHART, "--values=-", input=json.dumps(BASE | REFUSALS[message]))
    assert done.returncode != 0
    assert message in done.stderr


def project(folder, files):
    """Lays files out as the kubelet does: each top-level name is a link through ..data."""
    version = "..2025_01_01_00_00_00.1"
    for path, text in files.items():
        (folder / version / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / version / path).write_bytes(text.encode())
    (folder / "..data").symlink_to(version)
    for entry in (folder / version).iterdir():
        (folder / entry.name).symlink_to(f"..data/{entry.name}")


def container_in(root, values):
    """The pod's arguments and environment, with its volumes made and moved under `root`."""
    objects = render(values)
    pod = pod_of(objects)["spec"]
    [container] = pod["containers"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    for path, name in mounts.items():
        folder, volume = root / path[1:], volumes.get(name, {})
        folder.mkdir(parents=True)
        if "configMap" in volume:
            data, items = objects["ConfigMap"]["data"], volume["configMap"]["items"]
            files = {item["path"]: data[item["key"]] for item in items}
            assert files == FILES
            project(folder, files)
        elif "secret" in volume:
            project(folder, SECRETS[volume["secret"]["secretName"]])

    def move(text):
        return re.sub("|".join(map(re.escape, mounts)), lambda path: f"{root}{path[0]}", text)

    def expand(text):
        return re.sub(r"\$\$|\$\((\w+)\)", lambda at: env.get(at[1], at[0]) if at[1] else "$", text)

    env = {variable["name"]: move(variable["value"]) for variable in container["env"]}
    return [move(expand(argument)) for argument in container["args"]], env, container


@needs_binary
def test_the_cron_job_goes_on_from_its_last_run(tmp_path):
    arguments, env, _ = container_in(tmp_path, TRIGGERED)
    for records in (2, 0):
        done = run(BINARY, *arguments, env=env)
        assert done.returncode == 0, done.stderr
        assert f"having read {records} records" in done.stdout + done.stderr
        assert "warning" not in done.stderr
    assert (tmp_path / "var/lib/weir/prod").is_dir()
    query = ("--format=jsonl", "SELECT * FROM gold")
    assert json.loads(output(BINARY, "sql", "--pipeline", *arguments[1:], *query, env=env)) == GOLD


def wait_for(attempt):
    deadline = time.monotonic() + 30
    while True:
        try:
            return attempt()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@needs_binary
def test_the_stateful_sets_pod_passes_its_probes_and_stops_cleanly(tmp_path):
    arguments, env, container = container_in(tmp_path, BASE)
    assert env["WEIR_HTTP_LISTEN"] == f":{container['ports'][0]['containerPort']}"
    env["WEIR_HTTP_LISTEN"] = "127.0.0.1:0"
    log = tmp_path / "log"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path, body=None, headers=()):
        address = re.search(r"http://127\.0\.0\.1:\d+", log.read_text())
        assert address, log.read_text()
        request = urllib.request.Request(address[0] + path, body, dict(headers))
        with opener.open(request, timeout=5) as reply:
            return json.load(reply)

    def serves():
        for probe in ("livenessProbe", "readinessProbe"):
            assert ask(container[probe]["httpGet"]["path"])["status"] == "ok"
        assert ask("/sql", b"SELECT * FROM gold", {"Authorization": "Bearer open-sesame"}) == [GOLD]

    with log.open("w") as file, subprocess.Popen([BINARY, *arguments], env=env, stderr=file) as pod:
        try:
            wait_for(serves)
            pod.send_signal(signal.SIGTERM)
            assert pod.wait(30) == 0
        finally:
            pod.kill()
    assert 'Pipeline "shop.prod"' in log.read_text()


@needs_binary
def test_weir_accepts_the_settings_of_the_charts_cluster(tmp_path):
    arguments, env, _ = container_in(tmp_path, CLUSTER)
    env["WEIR_KAFKA_BOOTSTRAP_SERVERS"] = "kafka:9092"
    output(BINARY, "validate", "--offline", *arguments[1:], env=env)


def compose(*options):
    return json.loads(output("docker-compose", *options, "config", "--format=json", cwd=ROOT))


def test_compose_accepts_each_profile():
    profiles = output("docker-compose", "config", "--profiles", cwd=ROOT).split()
    assert "test" in profiles
    for profile in profiles:
        assert set(compose("--profile", profile)["services"]) > set(compose()["services"])


def test_scaled_compose_instances_share_no_name_port_or_state():
    service = compose()["services"]["weir"]
    assert service["environment"]["WEIR_CLUSTER"] == "true"
    assert "container_name" not in service
    assert all("-" in port["published"] for port in service["ports"])
    assert all(volume.get("read_only") or "source" not in volume for volume in service["volumes"])


@needs_binary
def test_weir_accepts_the_settings_of_the_compose_cluster(tmp_path):
    service = compose()["services"]["weir"]
    folder = service["volumes"][0]["source"]
    env = service["environment"] | {"WEIR_STATE_DIR": str(tmp_path)}
    output(BINARY, "validate", "--offline", folder, env=env)
