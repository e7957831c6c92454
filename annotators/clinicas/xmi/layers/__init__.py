"""How each layer that spans several types is read from XMI and written to it."""
