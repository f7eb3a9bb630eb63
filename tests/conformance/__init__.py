"""Weir's SQL against recorded answers."""
