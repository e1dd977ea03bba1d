"""Checkpoints in a folder or in a Kafka topic, in one versioned format."""
