"""A sample conversation, and questions about it."""
