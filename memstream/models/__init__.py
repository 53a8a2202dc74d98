"""The models that the engine runs."""
