"""torch networks: their optimisers, their state, and turning them into agents. Importing any of these loads torch."""
