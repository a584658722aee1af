"""Typed options, and the code that applies them to a document. The Python API and the command line both build them."""
