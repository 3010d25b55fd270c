"""What threads do to files: checkpoints, review, rewind, commits, worktrees and races."""
