"""Figure rendering. Marks are laid out in logical pixels, so the screen and all file formats share one code path."""
