"""Chat logs into memory: `survey` reads and checks files without a store, and `load` sends what it found."""
