"""Speed and memory use, on synthetic chat."""
