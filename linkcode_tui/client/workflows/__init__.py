"""What a user does in several calls, written once for the app and the command line."""
