"""The lessons of the Learn page. Each has a few sentences, and one thing to move and see."""
