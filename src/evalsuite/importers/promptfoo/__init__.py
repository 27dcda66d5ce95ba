"""promptfoo's configs. docs/promptfoo.md says what becomes of each part."""
