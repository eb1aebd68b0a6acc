"""Everything Sidecar does. Front-ends reach it through `commands` and `queries`."""
