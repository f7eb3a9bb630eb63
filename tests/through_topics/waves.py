"""Cuts a step into waves, so that its answer cannot rest on timing.

A triggered update judges all of a step's rows by the watermark from before the step. A continuous
one may spread them over any number of commits, and move the watermark between those. Nothing that
a producer does prevents this. A transaction's markers reach their partitions one by one, and
after SIGCONT each consumer fetches at its own pace. After a start each input knows its backlog,
but one that has caught up still releases a watermark that it was holding back.

So no wave holds rows whose order of arrival matters, and each is committed before the next is sent:

- What feeds the static side of a stream's join goes first, as it does within one commit.
- Other rows go in order of event time, and a wave spans less than the least delay. The watermark
  that the step's own rows give is then below every row that has yet to be read. So a row is late
  only if the earlier steps made it so, and nothing closes that it could still have joined.
"""

import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from through_topics import sql_text
from through_topics.sql_text import LeftOut


@dataclass(frozen=True)
class Line:
    source: str
    text: str


Wave = list[Line]


@dataclass(frozen=True)
class Timing:
    """What, in one case, makes the moment of a row's arrival matter."""

    static_sources: set[str]
    time_columns: dict[str, str]  # by source
    delays: set[timedelta]


def timing_of(sql: str, schemas: dict[str, str]) -> Timing:
    statements = sql_text.statements_of(sql)
    static: set[str] = set()
    for join in (statement for statement in statements if statement.streamed):
        sides = [
            sql_text.topics_among(sql_text.upstream_of(names, statements))
            for names in (join.static, join.streamed)
        ]
        static |= sides[0]
        if sides[0] and static & sides[1]:
            raise LeftOut("one source feeds both a stream and a static side that it joins")

    watermarked = [statement for statement in statements if statement.has_watermark]
    feeders = sql_text.upstream_of((name for s in watermarked for name in s.streamed), statements)
    if any(statement.target in feeders for statement in watermarked):
        raise LeftOut("a WATERMARK reads another flow's results, which come in no order of time")

    watermarks = sql_text.watermarks_of(sql)
    names, delays = {name for name, _ in watermarks}, {delay for _, delay in watermarks}
    if timedelta(0) in delays:
        raise LeftOut("a WATERMARK has no delay, so rows of one time can make each other late")
    columns = {}
    for source in sql_text.topics_among(feeders) - static:
        times = names & set(sql_text.find(r"(\w+) TIMESTAMP\b", schemas[source]))
        if len(times) != 1 or names & set(sql_text.find(r"\bAS\s+(\w+)", sql)):
            raise LeftOut("an event time is not the one such column of its source")
        columns[source] = times.pop()
    return Timing(static, columns, delays)


def event_time(line: Line, timing: Timing) -> datetime | None:
    fields = {name.lower(): value for name, value in json.loads(line.text).items()}
    if (value := fields.get(timing.time_columns.get(line.source))) is None:
        return None
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        raise LeftOut("an event time is not written as in ISO 8601") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def waves_of(lines: list[Line], timing: Timing) -> list[Wave]:
    """Within a wave, the lines keep their order."""
    static = [line for line in lines if line.source in timing.static_sources]
    timed = [(event_time(line, timing), line) for line in lines if line not in static]
    starts: list[datetime] = []
    for time in sorted(time for time, _ in timed if time):
        if not starts or time - starts[-1] >= min(timing.delays):
            starts.append(time)
    waves: list[Wave] = [[] for _ in range(max(1, len(starts)))]
    for at, line in timed:
        waves[sum(start <= at for start in starts[1:]) if at else 0].append(line)
    return [wave for wave in (static, *waves) if wave]
