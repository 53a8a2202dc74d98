"""The slow path: insights for each user, and the tenant's knowledge graph."""
