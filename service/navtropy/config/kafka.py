"""The `[kafka]` table."""

from typing import Literal, Self

from pydantic import Field, FilePath, HttpUrl, SecretStr, model_validator

from navtropy.config.section import Section

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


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
    sasl: (
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"] | None
    ) = None
    """The SASL mechanism with which to log in."""
    username: str | None = None
    """The SASL user, or the OAuth client id."""
    password: SecretStr | None = None
    """The SASL password, or the OAuth client secret; best given as `NAVTROPY_KAFKA__PASSWORD`."""
    token_url: HttpUrl | None = None
    """For OAUTHBEARER, the endpoint that gives tokens for `username` and `password`."""
    token_scope: str | None = None
    """The scope to ask `token_url` for."""
    token_file: FilePath | None = None
    """For OAUTHBEARER, a file with a token, in place of `token_url`. It is read at each login."""
    token_extensions: dict[str, str] = Field({})
    """Sent with the token, such as Confluent Cloud's `logicalCluster` and `identityPoolId`."""

    @model_validator(mode="after")
    def _nothing_is_ignored(self) -> Self:
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("ca_file and cert_file need tls = true")
        if not self.cert_file and (self.key_file or self.key_password):
            raise ValueError("key_file and key_password need cert_file")
        return self

    @model_validator(mode="after")
    def _the_login_is_whole(self) -> Self:
        if (url := self.token_url) and url.scheme != "https" and url.host not in _LOOPBACK:
            raise ValueError("token_url is sent the client secret, so it must begin with https://")
        if self.token_scope and not url:
            raise ValueError("token_scope needs token_url")
        if self.sasl != "OAUTHBEARER" and (url or self.token_file or self.token_extensions):
            raise ValueError('the token settings need sasl = "OAUTHBEARER"')
        if self.sasl == "OAUTHBEARER" and bool(url) == bool(self.token_file):
            raise ValueError("OAUTHBEARER needs either token_url or token_file")
        if self.sasl == "AWS_MSK_IAM" and not self.tls:
            raise ValueError("AWS_MSK_IAM needs tls = true")
        if self.sasl == "AWS_MSK_IAM" or self.token_file:
            if self.username or self.password:
                raise ValueError("AWS_MSK_IAM and token_file take no username or password")
        elif len({bool(self.sasl), bool(self.username), bool(self.password)}) > 1:
            raise ValueError("sasl, username and password go together")
        return self
