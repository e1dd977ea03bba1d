"""An entry of `alerts.receivers`."""

from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, Secret, SecretStr, StringConstraints, model_validator

from navtropy.config.section import Section

FormatName = Literal["slack", "teams", "discord", "pagerduty", "alertmanager", "webhook"]


class ReceiverSettings(Section):
    url: Secret[HttpUrl]
    format: FormatName | None = None
    """Unset, it is told from the URL."""
    min_severity: Literal["info", "warning", "critical"] = "warning"
    key: SecretStr | None = Field(default=None, min_length=1)
    """PagerDuty's integration key."""
    name: Annotated[str, StringConstraints(pattern=r"^[\w.-]{1,40}$")] | None = None
    """What logs, metrics and alerts call it."""

    @model_validator(mode="after")
    def _key_is_for_pagerduty(self) -> Self:
        if self.key and self.format not in (None, "pagerduty"):
            raise ValueError("only the format pagerduty takes a key")
        return self
