"""A tour that needs no key and no network."""
