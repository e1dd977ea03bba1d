"""Questions about a period: for everyone from the time buckets, for a segment from the step log."""
