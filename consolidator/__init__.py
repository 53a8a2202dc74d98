"""The cluster's consolidator: a Kafka consumer of the episode log."""
