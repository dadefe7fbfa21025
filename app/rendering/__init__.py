"""Markdown to safe HTML, whole or as it streams in."""
