"""Users' YAML with its positions, and its validation in plain words."""
