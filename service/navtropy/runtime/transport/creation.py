"""Creating a group's topics, within what the cluster's policy allows."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kafka import errors

log = logging.getLogger(__name__)

_MINUTE, _HOUR, _DAY = 60_000, 3_600_000, 86_400_000
_BROKER_DEFAULT = -1
_REFUSALS = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
)


@dataclass(frozen=True)
class TopicConfigs:
    required: Mapping[str, str]
    """Without these the broker would delete what the group still needs."""
    preferred: Mapping[str, tuple[int, ...]]
    """These only make it free its disk sooner. Each has values to try, the best first."""


_SEGMENTS = {"segment.ms": (10 * _MINUTE, 4 * _HOUR), "segment.bytes": (32 << 20, 64 << 20)}
# Records go once they are counted, and never by age: a group may be stopped for long.
QUEUE = TopicConfigs(
    {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}, _SEGMENTS
)
TABLE = TopicConfigs(
    {"cleanup.policy": "compact"},
    {
        **_SEGMENTS,
        "min.compaction.lag.ms": (0,),
        "max.compaction.lag.ms": (_HOUR, 6 * _HOUR, 7 * _DAY),
        "delete.retention.ms": (10 * _MINUTE, _HOUR),
    },
)
SMALL_TABLE = TopicConfigs(
    TABLE.required, {**TABLE.preferred, "segment.bytes": (1 << 20, 50 << 20)}
)


def describe(admin: Any, names: list[str]) -> dict[str, Any]:
    """The metadata of those topics that exist."""
    found = {}
    for topic in admin.describe_topics(names):
        error = errors.for_code(topic["error_code"])
        if error is errors.NoError:
            found[topic["name"]] = topic
        elif error is not errors.UnknownTopicOrPartitionError:
            raise error(topic["name"])
    return found


def replicas(topic: Any) -> int:
    """The fewest of any partition, since one that is being moved has more for a while."""
    return min(len(partition["replica_nodes"]) for partition in topic["partitions"])


def create(admin: Any, name: str, partitions: int, replicas: int, configs: TopicConfigs) -> None:
    """Managed services limit some configs and forbid others, and each does so differently.
    After a refusal, the broker is asked about each preferred value in turn."""
    factor = replicas if replicas > 1 else _BROKER_DEFAULT  # Which may be more than one.

    def request(chosen: Mapping[str, int], *, validate_only: bool = False) -> Any:
        values = {**configs.required, **{key: str(value) for key, value in chosen.items()}}
        topic = {"num_partitions": partitions, "replication_factor": factor, "configs": values}
        answer = admin.create_topics({name: topic}, validate_only=validate_only, raise_errors=False)
        (made,) = answer["topics"]
        error = errors.for_code(made["error_code"])
        if error in (errors.NoError, errors.TopicAlreadyExistsError):
            return None
        words = made.get("error_message") or error.description
        return error(f"cannot create the topic {name}: {words}")

    best = {key: values[0] for key, values in configs.preferred.items()}
    failure = request(best)
    if isinstance(refusal := failure, _REFUSALS):
        allowed: dict[str, int] = {}
        for key, values in configs.preferred.items():
            for value in values:
                if not request(allowed | {key: value}, validate_only=True):
                    allowed[key] = value
                    break
        if not (failure := request(allowed)):
            changes = [
                f"{key} = {allowed.get(key, 'the default')}"
                for key in best
                if allowed.get(key) != best[key]
            ]
            log.warning(
                "made %s with %s, so old records stay longer on disk. The broker had said: %s",
                *(name, ", ".join(changes), refusal),
            )
    if failure:
        raise failure
