"""From the names that users give to agents at a table."""
