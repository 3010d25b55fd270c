"""Input, frames and pacing: the only code that touches Textual's internals."""
