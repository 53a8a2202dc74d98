"""The read path: plan, search, select, and pack the context."""
