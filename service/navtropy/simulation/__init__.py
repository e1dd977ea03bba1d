"""Seeded traffic for a simulated shop."""
