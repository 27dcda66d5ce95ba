"""`{{ ... }}` in a suite, in a sandbox."""
