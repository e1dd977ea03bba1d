"""An operator's writes.

A command is sent to the stage that owns what it changes, and `Service.execute` returns once a
checkpoint holds the change. To add one, subclass `AggregatorCommand` here.
"""

from typing import Any

from pydantic import BaseModel

from navtropy.alerts.models import Marker
from navtropy.alerts.mutes import Mute
from navtropy.runtime.aggregator import Aggregator


class EraseUser(BaseModel):
    """For the user's Sessionizer. It takes effect after the user's clicks that have been read."""

    site: str
    user: int


class AggregatorCommand(BaseModel):
    def apply(self, aggregator: Aggregator) -> None:
        """It must not raise, or read the wall clock: every worker that follows applies it too."""
        raise NotImplementedError


class AddMarker(AggregatorCommand):
    marker: Marker

    def apply(self, aggregator: Aggregator) -> None:
        aggregator.annotations.mark([self.marker])


class RemoveMarker(AggregatorCommand):
    id: str

    def apply(self, aggregator: Aggregator) -> None:
        aggregator.annotations.unmark(self.id)


class AddMute(AggregatorCommand):
    mute: Mute

    def apply(self, aggregator: Aggregator) -> None:
        aggregator.annotations.mute(self.mute)


class RemoveMute(AggregatorCommand):
    id: str

    def apply(self, aggregator: Aggregator) -> None:
        aggregator.annotations.unmute(self.id)


class AcceptAlert(AggregatorCommand):
    id: str

    def apply(self, aggregator: Aggregator) -> None:
        if aggregator.alerting:
            aggregator.alerting.accept(self.id)


Command = EraseUser | AggregatorCommand


def to_json(command: Command) -> dict[str, Any]:
    return {"name": type(command).__name__, "fields": command.model_dump(mode="json")}


def from_json(saved: dict[str, Any]) -> AggregatorCommand:
    kinds = {kind.__name__: kind for kind in AggregatorCommand.__subclasses__()}
    return kinds[saved["name"]].model_validate(saved["fields"])
