"""What a command or a call of the library does, with nothing printed and no exit."""
