"""The command line: one thin command per stage or task."""
