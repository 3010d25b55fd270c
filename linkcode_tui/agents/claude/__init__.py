"""Claude Code, through `claude-agent-sdk` and the program that it bundles."""
