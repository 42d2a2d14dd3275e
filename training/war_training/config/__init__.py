"""Configs: their keys, reading them as people type them, and checking them."""
