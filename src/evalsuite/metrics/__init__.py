"""From results to figures and a verdict. Nothing here calls an agent or touches a file."""
