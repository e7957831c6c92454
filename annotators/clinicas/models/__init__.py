"""The trained models at run time."""
