"""Running what is not ours, on threads and as programs, so that a hang or a crash spoils one trial only."""
