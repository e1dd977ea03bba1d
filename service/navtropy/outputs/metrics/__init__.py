"""Prometheus metrics, built afresh for each scrape."""
