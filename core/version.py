"""The version, kept apart so that printing it imports nothing."""

VERSION = "1.0.0"
