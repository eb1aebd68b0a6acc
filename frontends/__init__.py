"""Thin front-ends: they issue commands and show projections."""
