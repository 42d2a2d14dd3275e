"""Thin adapters from the batched engine to PettingZoo and Gymnasium."""
