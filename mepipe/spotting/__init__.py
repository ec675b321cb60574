"""Finding expressions in long videos."""
