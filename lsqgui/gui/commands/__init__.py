"""The commands, and the menus and toolbar that offer them."""
