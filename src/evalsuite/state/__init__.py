"""The state of one command or call: its language, its secrets, the modules that it imported, and how it stops."""
