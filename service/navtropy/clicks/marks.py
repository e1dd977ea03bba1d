"""What one record shows about itself, as the bits of a click's `marks`."""

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "other")

OWN_HOST = 1
"""The Referer's host is the site's name, or the Referer has no host."""
BARE = 2
"""The Referer is an origin alone, which is all that some sites let browsers send."""
FROM_SCRIPT = 4
"""The Referer is a script or a style sheet, such as a service worker.

Among the marks of a path, it says that of the path itself.
"""
PAGE = 8
"""Its headers, or `input.keep_paths`, say that it is a page."""
API = 16
"""Its path is of a kind that scripts ask for, such as `/api/`."""
DATA = 32
"""A framework asks for a page's data like this, both ahead of a click and on one."""
ASIDE = 64
"""An asset that is no part of a page, such as an icon or a download, and so shows no browser."""
CALL = 128
"""Its headers say that it is no page."""
HAS_ID = 1024
"""It is an event with an id, by which a second copy is known."""
HAS_SENDER = 2048
"""Anyone could have sent it, so all users with its sender are one visitor to alerts."""
RELOAD = 4096
"""It asks for a fresh copy, as a reload does, and so does the page after a form."""

# The rows that follow are no records.
RETURN = 256
"""The user must have gone back to `page`."""
SAME_USER = 512
"""The user came from the address and agent that `referrer` is the key of."""
