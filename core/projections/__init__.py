"""Pure folds of events. Nothing here reads the disk or the clock."""
