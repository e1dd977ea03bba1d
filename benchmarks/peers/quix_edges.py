"""An edge counter on Quix Streams. Arguments: broker, topic, records, state folder.

It is given every advantage: no changelog topic, no ordering, and edge counts that are not saved.
"""

import sys
from collections import Counter
from datetime import datetime

from quixstreams import Application

broker, topic, records, folder = sys.argv[1:]
edges = Counter()


def count(event, state):
    now = datetime.fromisoformat(event["ts"]).timestamp()
    page, then = state.get("last", ("(outside)", now))
    if now - then > 1800:
        edges[page, "(outside)"] += 1
        page = "(outside)"
    edges[page, event["page"]] += 1
    state.set("last", (event["page"], now))


app = Application(
    broker,
    consumer_group=f"quix-{topic}",
    auto_offset_reset="earliest",
    state_dir=folder,
    use_changelog_topics=False,
    loglevel="ERROR",
)
app.dataframe(app.topic(topic)).update(count, stateful=True)
app.run(count=int(records), collect=False)
assert edges.total() >= int(records)
