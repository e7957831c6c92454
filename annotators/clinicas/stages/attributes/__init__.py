"""Each drug's prescription, and each lab test's result."""
