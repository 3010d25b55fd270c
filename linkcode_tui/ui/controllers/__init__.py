"""What keeps the widgets in step with the environments."""
