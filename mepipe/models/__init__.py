"""One file per method. `docs/models.md` describes each, and how to add your own."""
