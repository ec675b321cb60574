"""Exported models, and their use on new recordings."""
