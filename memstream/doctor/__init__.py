"""The checks of `memstream doctor`. None creates a store, a topic or a key, or changes a memory."""
