"""Frames in, Altair charts out. `style` holds what they share and `render` makes them appear."""
