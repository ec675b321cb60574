"""From datasets as they ship to the one sample table."""
