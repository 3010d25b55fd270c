"""One adapter for each agent program, and the processes they run in."""
