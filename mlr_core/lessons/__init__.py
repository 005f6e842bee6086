"""The data and numbers behind the regression plane and each lesson, all from the engine that fits a user's model."""
