"""Measuring agents and games: matches, tournaments, records, `solve` and `exploit`."""
