"""`clinicas review`: search, read, correct and measure a finished run."""
