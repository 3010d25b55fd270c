"""The host: the session manager and its server. All of it runs on one event loop, not the UI's."""
