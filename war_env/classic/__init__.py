"""Classic War: its rules and its batched engine."""
