"""One reader per kind. Each has `read(release)`, which yields a `Row` per annotation row.

A reader of long videos also yields a row marked `long` with no `where` for each video, annotated or not.
"""
