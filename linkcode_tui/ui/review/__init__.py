"""The screens that show changes to files."""
