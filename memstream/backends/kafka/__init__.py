"""The turn log, the episode log and the dead letters, as Kafka topics."""
