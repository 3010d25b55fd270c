"""OpenCode, through one `opencode serve` for each thread."""
