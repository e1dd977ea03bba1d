"""The Kafka topics that join the stages in a group of workers."""
