"""What each generative role is told, and the shape of its reply.

A prompt is a fixed prefix (instructions and examples), which a server can cache, and then one message with the case.
"""
