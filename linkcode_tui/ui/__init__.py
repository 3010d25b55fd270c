"""The Textual app.

Whatever the first paint needs imports the pydantic model only for type checking. The commands,
the dialogs and the session manager load behind the composer.
"""
