"""Runs the whole pipeline on one machine, without Docker. It is for development and tests, and not in the wheel."""
