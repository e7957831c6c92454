"""Events, times, the links between them, and timelines."""
