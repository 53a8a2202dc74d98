"""The ports through which the engine reaches its stores, and their adapters."""
