"""Modal dialogs and the forms that they contain."""
