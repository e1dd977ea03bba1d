"""From clicks to transitions: open sessions, and each user's own counts."""
