"""A release's pipelines in one folder, with their input files and their webhooks' receiver."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from harness.instances import Instances, objects_of
from harness.kafka import Cluster, Record, Topic
from harness.pipeline import Pipeline
from harness.receiver import SECRET_PATH, Receiver
from releases.saved import Definition, Input, Post, Results


class Site:
    """With `is_fresh`, the pipelines have names of their own, and expect no saved state."""

    def __init__(
        self,
        binary: Path,
        kafka: Cluster,
        root: Path,
        definitions: dict[str, Definition],
        *,
        is_fresh: bool = False,
    ) -> None:
        self.kafka = kafka
        self.landing = root / "landing"
        self.definitions = definitions
        self.receiver = Receiver()
        self.pipelines = {name: Pipeline(binary, kafka, root / name) for name in definitions}
        for name, definition in definitions.items():
            pipeline = self.pipelines[name]
            pipeline.sql, pipeline.topics = definition.sql, definition.topics
            pipeline.settings |= definition.settings
            for webhook in definition.webhooks:
                url = f"{self.receiver.url}/{name}/{webhook}"
                pipeline.settings[f"webhook.{webhook}.url"] = url
            if is_fresh:
                pipeline.settings |= definition.fresh_settings | {"prefix": f"fresh.{name}."}

    def __enter__(self) -> Self:
        self.receiver.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        for pipeline in self.pipelines.values():
            pipeline.close()
        self.receiver.__exit__()

    def feed(self, new: Input) -> None:
        by_topic = defaultdict(list)
        for each in new.messages:
            value, key = (
                None if text is None else text.encode() for text in (each.value, each.key)
            )
            by_topic[each.topic].append(Record(value, key, each.partition, [*each.headers.items()]))
        producer = self.kafka.producer()
        for topic, records in by_topic.items():
            Topic(self.kafka, topic).send(records, producer)
        for name, text in new.files.items():
            path = self.landing / name
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name("_draft")
            draft.write_text(text)
            # A cursor holds a file's time, of which an archive surely keeps the whole seconds.
            os.utime(draft, (int(time.time()),) * 2)
            draft.rename(path)

    def results(self, name: str, *arguments: str) -> Results:
        return self.ask(name, self.definitions[name].all_queries(), *arguments)

    def ask(self, name: str, queries: Mapping[str, str], *arguments: str) -> Results:
        """All in one statement, so as of one commit."""
        union = " UNION ALL ".join(
            f"SELECT '{label}' AS label, to_json(struct(*)) AS row FROM ({query})"
            for label, query in queries.items()
        )
        pipeline = self.pipelines[name]
        process = pipeline.spawn(
            "sql", f"--pipeline={pipeline.folder}", "--format=jsonl", *arguments, union
        )
        process.expect_exit(0)
        results: Results = {label: [] for label in queries}
        for found in objects_of(process.stdout):
            results[found["label"]].append(json.dumps(json.loads(found["row"]), sort_keys=True))
        return {label: sorted(rows) for label, rows in results.items()}

    def wait_for_cluster(self, cluster: Instances, machine: "Site") -> None:
        """Until its tables equal those of that site's one machine."""
        queries = self.definitions["cluster"].queries
        expected = machine.ask("machine", queries)
        differing = list(queries)

        def is_level() -> bool:
            found = self.ask("cluster", queries)
            differing[:] = (label for label in queries if found[label] != expected[label])
            return not differing

        cluster.wait_until_formed()
        try:
            cluster.wait_until(is_level, "the cluster to equal one machine")
        except AssertionError as failure:
            failure.add_note(f"These differ: {differing}")
            raise

    def output_topic(self, name: str, topic: str) -> Topic:
        return Topic(self.kafka, f"{self.pipelines[name].settings['prefix']}{topic}")

    def posts(self, name: str) -> list[Post]:
        start = f"{SECRET_PATH}/{name}/"
        return [
            Post(request.path.removeprefix(start), request.id, request.json)
            for request in self.receiver.requests
            if request.path.startswith(start) and request.answer.status == 200
        ]
