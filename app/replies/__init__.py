"""Replies in progress. They belong to the server, and browsers follow them."""
