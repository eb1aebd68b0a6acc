"""Claude's own files, and Sidecar's place in them."""
