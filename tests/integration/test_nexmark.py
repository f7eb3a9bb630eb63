"""Each Nexmark workload saves all the state that its later input needs."""

import functools
import itertools
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness.kafka import Record
from harness.pipeline import Pipeline
from nexmark import weir
from nexmark.digest import digest_of
from nexmark.events import PARTITIONS, Events
from nexmark.queries import QUERIES

TOOLS = Path(__file__).parents[2] / "build" / "release"
EVENTS = 100_000  # with fewer, the first half may end no session of q11
# Each is reached only once a commit has stored output, and with it state.
STEPS = ("mid-send", "before-kafka-commit", "after-kafka-commit")
# Every second workload first commits at these events, so that its state is changes upon changes.
EARLIER_COMMITS = (5_000, 10_000, 15_000)


@pytest.fixture(scope="module")
def events(kafka):
    kafka.forget_connections()
    events = Events(kafka, TOOLS, EVENTS)
    yield events
    events.delete()


@pytest.fixture(scope="module")
def first_halves(request, kafka, events, tmp_path_factory):
    """Each workload's pipeline and output, after a run on half of the events. The rest follow."""
    binary, halves = request.config.getoption("--weir"), {}
    with ExitStack() as stack:
        for query in QUERIES.values():
            pipeline = Pipeline(binary, kafka, tmp_path_factory.mktemp(query.name))
            stack.enter_context(closing(pipeline))
            output = kafka.new_topic(PARTITIONS)
            weir.set_up(pipeline, query, events, output)
            halves[query.name] = pipeline, output
        pipelines = [pipeline for pipeline, _ in halves.values()]
        for end in EARLIER_COMMITS:
            events.send_until(end)
            for pipeline in pipelines[1::2]:
                pipeline.run()
        events.send_until(EVENTS // 2)
        for pipeline, step in zip(pipelines, itertools.cycle(STEPS)):
            pipeline.spawn_run(environment={"WEIR_CRASH_AT": f"{step}:1"}).child.wait(60)
        events.send_rest()
        yield halves


@pytest.mark.parametrize("name", QUERIES)
def test_a_workload_killed_halfway_gives_the_rows_of_one_run(
    kafka, pipeline, events, first_halves, name
):
    query, (killed, killed_output) = QUERIES[name], first_halves[name]
    killed.processes[-1].expect_exit(-signal.SIGKILL)
    whole_output = kafka.new_topic(PARTITIONS)
    weir.set_up(pipeline, query, events, whole_output)
    resumed, whole = killed.spawn_run(), pipeline.spawn_run()
    resumed.expect_exit(0)
    whole.expect_exit(0)

    # It went on from what it had committed, and did not start again.
    assert 0 < weir.records_read(resumed) < weir.records_read(whole)
    digest = functools.partial(digest_of, TOOLS, is_upsert=bool(query.key))
    with ThreadPoolExecutor() as readers:
        actual, expected = readers.map(digest, (killed_output, whole_output))
    assert expected.rows > 0
    assert (actual.rows, actual.hash) == (expected.rows, expected.hash)
    killed_output.delete()
    whole_output.delete()


@pytest.mark.parametrize("value", [b"", b"[1]", b'{"a":1', b'{"a":"b}', b'{"a":}', b'{"a":1}x'])
def test_the_digest_fails_on_broken_json(kafka, capfd, value):
    topic = kafka.new_topic(PARTITIONS)
    topic.send([Record(value)])
    with pytest.raises(subprocess.CalledProcessError):
        digest_of(TOOLS, topic)
    assert "nexmark_digest: a record " in capfd.readouterr().err
