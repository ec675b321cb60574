"""Frames from videos, folders and pictures."""
