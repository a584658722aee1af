"""Formats that declare where their tables are: JSON, JCAMP-DX and Prism's XML."""
