"""Figure components and derivation terms that several lessons use."""
