"""Pi, in its RPC mode, with a small extension that asks before each tool call."""
