"""From tables to files, whole or not at all."""
