"""The parts of the Selection page."""
