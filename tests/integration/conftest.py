"""One broker for the whole run. Each test has topics and a pipeline name of its own."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from harness.broker import QUICK_JIT, Broker
from harness.kafka import Cluster
from harness.pipeline import Pipeline
from harness.registry import OwnRegistry, Registry, RegistryProxy
from harness.security import Certificates

QUICK_HOUSEKEEPING = {
    "log.cleaner.backoff.ms": "200",
    "log.cleaner.dedupe.buffer.size": "8388608",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
}


def pytest_addoption(parser):
    default = Path(__file__).parents[2] / "build" / "weir"
    parser.addoption("--weir", type=Path, default=default, help="the binary to test")


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def broker(request):
    """For tests that stop the broker or need its secure listeners."""
    if os.environ.get("WEIR_TEST_BROKER"):
        pytest.skip("needs control of the broker, and WEIR_TEST_BROKER names another")
    settings = request.getfixturevalue("certificates").broker_settings() | QUICK_HOUSEKEEPING
    with Broker(("PLAINTEXT", "SSL", "SASL_SSL"), settings, (QUICK_JIT,)) as own:
        yield own


@pytest.fixture(scope="session")
def kafka(request):
    if address := os.environ.get("WEIR_TEST_BROKER"):
        cluster = Cluster(address)
        yield cluster
        cluster.delete_own_topics()
    else:
        yield Cluster(request.getfixturevalue("broker").address)


@pytest.fixture(scope="session")
def registry():
    if url := os.environ.get("WEIR_TEST_REGISTRY"):
        yield Registry(url)
    else:
        with OwnRegistry() as own:
            yield own


@pytest.fixture
def registry_proxy(registry, pipeline):
    """The pipeline reaches the registry through it, so a test can make that fail."""
    with RegistryProxy(registry) as proxy:
        pipeline.settings["schema.registry.url"] = proxy.url
        yield proxy


@pytest.fixture
def pipeline(request, kafka, tmp_path):
    kafka.forget_connections()
    with closing(Pipeline(request.config.getoption("--weir"), kafka, tmp_path)) as new:
        yield new


@pytest.fixture
def source(kafka, pipeline):
    """topics.source, with one partition and the column id, feeding the table bronze."""
    topic = kafka.new_topic()
    pipeline.reads("source", topic, schema="id BIGINT")
    pipeline.sql = "CREATE OR REFRESH STREAMING TABLE bronze AS SELECT * FROM STREAM topics.source;"
    return topic


@pytest.fixture
def sink(pipeline, source):
    """topics.sink, to which bronze is published."""
    return pipeline.writes("sink", publish="bronze")
