"""From requests in time order to what people did: which were clicks, and from which page.

One kernel, in `following`, takes each row through `referrers`, `calls`, `robots` and `walks`. It
decides at once, from the rows before, so the result does not depend on how they are cut into
batches. A request in doubt is dropped, and becomes a click if a later one names it as its Referer.
"""
