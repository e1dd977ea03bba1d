"""kafka-python's poll loop, doing nothing with the records. Arguments: broker, topic, records."""

import sys

from kafka import KafkaConsumer

broker, topic, records = sys.argv[1:]
consumer = KafkaConsumer(
    topic, bootstrap_servers=broker, auto_offset_reset="earliest", metrics_enabled=False
)
left = int(records)
while left > 0:
    left -= sum(map(len, consumer.poll(timeout_ms=1000).values()))
consumer.close()
