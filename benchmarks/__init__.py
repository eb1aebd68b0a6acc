"""Measurements against a scripted model on loopback. docs/performance.md has the method and the figures."""
