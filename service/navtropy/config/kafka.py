"""The `[kafka]` table."""

from typing import Literal, Self

from pydantic import Field, FilePath, SecretStr, model_validator

from navtropy.config.section import Section


class KafkaSettings(Section):
    offsets_group: str = Field("navtropy", min_length=1)
    """The consumer group to which checkpointed offsets are committed, for lag tools to read."""
    worker_timeout_seconds: float = Field(15, ge=1, le=1800)
    """With `--group`, how long a worker may be silent before its partitions go to others."""
    tls: bool = False
    """Connect with TLS, and verify the broker's certificate and name."""
    ca_file: FilePath | None = None
    """PEM file of the authorities to trust, in place of the system's."""
    cert_file: FilePath | None = None
    """PEM file of the client certificate, for brokers that ask for one."""
    key_file: FilePath | None = None
    """PEM file of that certificate's key, unless `cert_file` holds it."""
    key_password: SecretStr | None = None
    """The password of an encrypted key."""
    sasl: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] | None = None
    """The SASL mechanism with which to log in."""
    username: str | None = None
    """The SASL user."""
    password: SecretStr | None = None
    """The SASL password; best given as `NAVTROPY_KAFKA__PASSWORD`."""

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("ca_file and cert_file need tls = true")
        if not self.cert_file and (self.key_file or self.key_password):
            raise ValueError("key_file and key_password need cert_file")
        if len({bool(self.sasl), bool(self.username), bool(self.password)}) > 1:
            raise ValueError("sasl, username and password go together")
        return self
