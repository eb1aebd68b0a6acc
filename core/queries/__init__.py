"""What a front-end may read."""
