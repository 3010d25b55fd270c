"""`linkcode demo`: the real Claude Code, a scripted model and a throwaway repository."""
