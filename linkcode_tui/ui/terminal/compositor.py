"""Textual's compositor, kept from drawing the conversation anew for each key in the composer."""

from collections.abc import Iterable
from typing import Any

from textual._compositor import Compositor
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip


class SparingCompositor(Compositor):
    """Draws only the widgets that a change touches. Textual draws all in their container."""

    def _get_renders(
        self, crop: Region | None = None
    ) -> Iterable[tuple[Region, Region, list[Strip]]]:
        visible = self.visible_widgets
        touched = {w: at for w, at in visible.items() if not crop or crop.overlaps(at[0])}
        self._visible_widgets = touched
        try:
            return list(super()._get_renders(crop))
        finally:
            if (
                self._visible_widgets is touched
            ):  # Drawing may have replaced the map with a newer one.
                self._visible_widgets = visible


def draw_sparingly(screen: Screen[Any]) -> None:
    screen._compositor = SparingCompositor()
