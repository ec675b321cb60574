"""Landmarks, alignment and head tracking, on arrays."""
