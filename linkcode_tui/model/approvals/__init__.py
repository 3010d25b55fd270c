"""Requests, and the rules that answer them."""
