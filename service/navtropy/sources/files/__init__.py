"""Following log files through rotation."""
