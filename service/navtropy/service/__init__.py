"""The pipeline kept running: live sources, checkpoints and periodic analysis."""
