"""Scene memory: relations, and slots folded from facts."""
