"""One thread: its agent's life, its queue, its log and its requests."""
