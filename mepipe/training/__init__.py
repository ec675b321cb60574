"""The fold loop. Takes arrays and plain settings, so that it runs on a bare GPU node."""
