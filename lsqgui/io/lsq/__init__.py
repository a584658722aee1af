"""The `.lsq` format: the archive, the schema of its description, and migrations from earlier versions."""
