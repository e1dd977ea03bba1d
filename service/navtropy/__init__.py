"""Live navigation entropy for web sites."""
