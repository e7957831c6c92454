"""The document model, and its translation to and from cTAKES XMI."""
