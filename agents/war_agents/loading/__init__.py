"""From what users name to agents in their seats: built-in names, files, users' code and other libraries' policies."""
