"""The Notifier's saved part, from format 1."""

from typing import Any


def from_format_1(meta: dict[str, Any]) -> dict[str, Any]:
    """Every receiver was told of every alert then, with a severity that followed from its kind."""

    def notice(old: dict[str, Any]) -> dict[str, Any]:
        severity = "warning" if old["alert"]["kind"] == "entropy" else "critical"
        return {
            "alert": old["alert"] | {"severity": severity},
            "labels": {"severity": severity},
            "since": old["since"],
            "until": old["since"] if old["alert"]["ended"] else None,
        }

    firing = [notice(old) for old in meta["firing"]]
    return {
        "open": [each["alert"]["id"] for each in firing],
        "ended": meta["resolved"],
        "receivers": {
            key: {"firing": firing, "waiting": [notice(old) for old in waiting]}
            for key, waiting in meta["waiting"].items()
        },
    }
