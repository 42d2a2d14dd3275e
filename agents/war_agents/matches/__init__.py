"""Playing many games, and what is made of them: scores, rankings and records."""
