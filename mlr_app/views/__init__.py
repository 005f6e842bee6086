"""What each page shows: a folder for each page. Layout only, no statistics."""
