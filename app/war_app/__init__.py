"""The `war` command, and the tables at which people play. Nothing here is a public Python interface."""
