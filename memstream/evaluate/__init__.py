"""Measures the engine on labelled conversations, and fits the selector. The engine never imports this."""
