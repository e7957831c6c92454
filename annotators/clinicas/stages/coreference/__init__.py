"""Which phrases mean the same person or thing."""
