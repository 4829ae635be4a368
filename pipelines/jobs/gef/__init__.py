"""The `whybeam gef` jobs."""
