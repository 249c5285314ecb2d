"""Builds the zips that carry their own Python. None of this is in the wheel."""
