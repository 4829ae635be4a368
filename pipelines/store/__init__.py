"""Tables on disk: schemas, parts, manifests and rejects."""
