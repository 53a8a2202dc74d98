"""The cluster profile: the engine on Kafka and Milvus. The service processes only move records and call this."""
