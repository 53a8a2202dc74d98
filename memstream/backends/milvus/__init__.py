"""User memory in Milvus."""
