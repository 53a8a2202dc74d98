"""The write path: from a log event to rows of user memory."""
