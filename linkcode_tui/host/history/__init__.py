"""Agents' own histories: importing, catching up and forking."""
