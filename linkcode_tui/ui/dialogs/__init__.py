"""Overlays. Each is awaited for its result, which is None if the user backs out."""
