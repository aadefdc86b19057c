"""The thesis's file formats, and its map and reduce steps, for any engine."""
