"""The knowledge graph in NebulaGraph."""
