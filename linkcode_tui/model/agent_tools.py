"""The MCP tools through which an agent manages its own thread."""

import re

SERVER = "linkcode"
# Each with its description, and its one argument if it has one.
TOOLS = {
    "rename_thread": ("Set the title of this conversation in the user's thread list.", "title"),
    "regenerate_title": ("Have a new title generated for this conversation.", None),
    "link_pull_request": ("Link the pull request that this conversation is about.", "url"),
    "unlink_pull_request": ("Remove this conversation's link to a pull request.", None),
}


def is_our_tool(name: str) -> bool:
    """By the names that agents give an MCP server's tools."""
    return re.fullmatch(f"(mcp__)?{SERVER}(__|_|\\.)({'|'.join(TOOLS)})", name) is not None
