"""What the app and the command line share."""
