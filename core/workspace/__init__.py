"""The project's files and shell."""
