"""The parts of what `regress fit` prints. Each has `as_json` for programs and `show` for people."""
