"""What windows and commands share: the way to a host, and the workflows on top of it."""
