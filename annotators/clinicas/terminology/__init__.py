"""Dictionaries, their hierarchy, cTAKES' dictionary files, and the vocabulary builders."""
