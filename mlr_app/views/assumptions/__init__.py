"""The parts of the Assumptions page."""
