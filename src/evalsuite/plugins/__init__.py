"""What checks, targets and reporters are written against, the built-in ones as much as a user's."""
