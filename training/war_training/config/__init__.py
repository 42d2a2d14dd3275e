"""Configs: reading them as people type them, and checking them."""
