"""Settings, keys, models and redaction."""
