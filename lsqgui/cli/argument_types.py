"""Adapters from value parsers to argparse's `type`."""

from argparse import ArgumentTypeError
from collections.abc import Callable


def create_argument_type[T](parse: Callable[[str], T]) -> Callable[[str], T]:
    """Wrap `parse` so that argparse prints the message of its ValueError instead of a generic one."""

    def parse_argument(text: str) -> T:
        try:
            return parse(text)
        except ValueError as error:
            raise ArgumentTypeError(str(error)) from error

    return parse_argument
