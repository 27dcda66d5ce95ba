"""Reading, writing and quoting single values: what people type, JSON, paths and patterns."""
