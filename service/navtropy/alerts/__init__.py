"""Shifts in navigation and silent sources, from detection to delivery."""
