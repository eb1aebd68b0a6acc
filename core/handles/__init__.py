"""The groups of methods that `api.Sidecar` hands out. Like it, they import lazily."""
