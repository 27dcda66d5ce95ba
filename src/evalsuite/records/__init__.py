"""The typed, immutable records that the stages hand to each other, from a sample to a run's summary."""
