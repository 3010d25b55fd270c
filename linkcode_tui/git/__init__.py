"""Questions put to the `git` program."""
