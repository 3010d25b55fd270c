"""Changes to files: checkpoints, authorship, review and worktrees."""
