"""Results as files to keep and share."""
