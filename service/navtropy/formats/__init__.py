"""Bytes to request columns."""
