"""Series in, alarms out. Every test is a CUSUM of likelihood ratios: see `cusum`."""
