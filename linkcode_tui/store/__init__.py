"""The files that LinkCode keeps."""
