"""One typed interface to a machine's threads: in this process, on a socket or over SSH."""
