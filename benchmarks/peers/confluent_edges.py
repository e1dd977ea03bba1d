"""An edge counter on confluent-kafka. Arguments: broker, topic, records.

It is given every advantage: it reads no times, so it has no sessions, and it saves nothing.
"""

import sys
from collections import defaultdict

import orjson
from confluent_kafka import Consumer


def main(broker, topic, records):
    options = {"group.id": topic, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    # By default the library sleeps for a second whenever its queue is full.
    consumer = Consumer({"bootstrap.servers": broker, "fetch.queue.backoff.ms": 10} | options)
    consumer.subscribe([topic])
    edges, last_pages, left = defaultdict(int), {}, int(records)
    while left > 0:
        messages = consumer.consume(min(left, 1000), 1)
        left -= len(messages)
        for message in messages:
            event = orjson.loads(message.value())
            user, page = event["user"], event["page"]
            edges[last_pages.get(user), page] += 1
            last_pages[user] = page
    consumer.close()
    assert sum(edges.values()) == int(records)


main(*sys.argv[1:])
