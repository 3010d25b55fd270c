"""Settling, snoozing, pull requests and alerts."""
