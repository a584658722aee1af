"""Exceptions shared by all layers."""


class UserError(Exception):
    """Invalid input that the user can correct. The message is translated and names the cause."""


class StaleError(RuntimeError):
    """Data derived from a table was accessed after an edit had changed that table."""
