"""Helpers that know nothing of the games. All four packages use them."""
