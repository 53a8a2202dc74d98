"""The embedded profile's adapters, in one SQLite file."""
