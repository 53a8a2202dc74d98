"""The command line. Its modules import the engine only when a command runs."""
