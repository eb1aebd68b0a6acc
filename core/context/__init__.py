"""Finding the parent conversation, reading it and fitting it to a budget."""
