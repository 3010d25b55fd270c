"""Becoming the host, and serving clients and agents' tools on its sockets."""
