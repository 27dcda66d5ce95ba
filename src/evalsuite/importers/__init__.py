"""What people have from other tools, turned into suites."""
