"""Running the stages on several workers, which share the work through a Kafka consumer group."""
