"""What makes a page that page and a user that user, from one run to the next."""

import secrets

import orjson

from navtropy.config.input import InputSettings
from navtropy.errors import NavtropyError
from navtropy.state.part import Part


def new_identity(settings: InputSettings) -> Part:
    return Part(meta={"key": secrets.token_hex(16), "input": settings.identity()})


def hash_key(identity: Part, settings: InputSettings) -> bytes:
    """The key for hashing user ids, unless the settings now mean other pages or users."""
    saved, current = identity.meta["input"], orjson.loads(orjson.dumps(settings.identity()))
    # A setting that is newer than the state has nothing to be compared with.
    if changed := [f"input.{name}" for name in saved if saved[name] != current.get(name)]:
        raise NavtropyError(
            f"the saved counts were made with another {', '.join(changed)}, which changes what a "
            "page or user is: restore the setting, or start afresh with another state"
        )
    return bytes.fromhex(identity.meta["key"])
