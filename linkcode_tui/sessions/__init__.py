"""The session manager. All of it runs on one event loop, apart from the UI's."""
