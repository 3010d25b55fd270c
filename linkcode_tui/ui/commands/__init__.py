"""Commands, one module for each feature."""
