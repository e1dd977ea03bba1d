"""What makes a site that site and a user that user, from one run to the next."""

import secrets

from navtropy.config.input import IDENTITY_FIELDS, InputSettings
from navtropy.errors import NavtropyError
from navtropy.state.part import Part


def new_identity(settings: InputSettings) -> Part:
    return Part(
        meta={"key": secrets.token_hex(16), "input": settings.identity() | settings.naming()}
    )


def hash_key(identity: Part, settings: InputSettings) -> bytes:
    """The key for hashing user ids, unless the settings now mean other sites or users."""
    saved, current = dict(identity.meta["input"]), settings.identity()
    saved["fields"] = {
        name: was for name, was in saved["fields"].items() if name in IDENTITY_FIELDS
    }
    # A setting that is newer than the state has nothing to be compared with.
    if changed := [f"input.{name}" for name, now in current.items() if saved.get(name, now) != now]:
        raise NavtropyError(
            f"the saved counts were made with another {', '.join(changed)}, which changes what a "
            "site or user is: restore the setting, or start afresh with another state"
        )
    return bytes.fromhex(identity.meta["key"])
