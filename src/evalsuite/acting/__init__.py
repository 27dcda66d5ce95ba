"""A suite's `environment`: the state that an agent acts on, its tools, and real systems around each trial."""
