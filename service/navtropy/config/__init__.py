"""Settings, one file a TOML table."""
