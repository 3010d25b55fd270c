"""Threads: what is stored, what clients see, and the rules that organise them."""
