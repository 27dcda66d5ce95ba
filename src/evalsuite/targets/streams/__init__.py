"""What the targets that read a stream of events have in common."""
