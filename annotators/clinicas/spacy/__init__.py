"""Our stages as a spaCy component."""
