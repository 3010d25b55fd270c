"""The conversation pane: one widget that renders only the blocks in view."""
