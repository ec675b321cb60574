"""What each stage does in a workspace."""
