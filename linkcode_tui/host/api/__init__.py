"""The host's side of each operation in `client/environment.py`. Services do the work."""
