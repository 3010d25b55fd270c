"""Reading a whole conversation, or one task's, a page at a time."""

from linkcode_tui.client.environment import Environment
from linkcode_tui.model.conversation.items import Item

PAGE_ITEMS = 500


async def items_from(
    environment: Environment, thread_id: str, start: int, task_id: str | None = None
) -> list[Item]:
    items: list[Item] = []
    while True:
        first = start + len(items)
        page = await environment.items(thread_id, first, first + PAGE_ITEMS, task_id)
        if not page:
            return items
        items += page.values()
