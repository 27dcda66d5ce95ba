"""What a command or a call of the library does, with nothing printed and no exit."""

STARTERS = ("chatbot", "tool-agent", "retrieval", "support-desk", "production")
"""Here, so that the command line can offer them without importing `init`."""
