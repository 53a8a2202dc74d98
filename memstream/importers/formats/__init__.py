"""One reader for each format. A reader yields the items of `reading`, and knows nothing of the store."""
