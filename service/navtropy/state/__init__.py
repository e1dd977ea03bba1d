"""What every table needs in order to be saved: parts, and files that survive a power cut."""
