"""JSON lines and JSON-RPC, shared by agent adapters and the host socket."""
