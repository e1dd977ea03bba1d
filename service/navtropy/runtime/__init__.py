"""The three stages (Reader, Sessionizer, Aggregator), and the ways in which they are run."""
