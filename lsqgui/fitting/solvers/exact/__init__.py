"""Linear least squares in rational numbers."""
