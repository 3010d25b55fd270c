"""Textual's compositor, kept from drawing the conversation anew for each key in the composer."""

from collections.abc import Iterable

from textual._compositor import Compositor
from textual.geometry import Region
from textual.strip import Strip


class SparingCompositor(Compositor):
    def _get_renders(
        self, crop: Region | None = None
    ) -> Iterable[tuple[Region, Region, list[Strip]]]:
        """Only the widgets that the change touches. Textual takes all in their container."""
        visible = self.visible_widgets
        touched = {w: at for w, at in visible.items() if not crop or crop.overlaps(at[0])}
        self._visible_widgets = touched
        try:
            return list(super()._get_renders(crop))
        finally:
            if self._visible_widgets is touched:  # drawing may have made it stale
                self._visible_widgets = visible
