"""`war play`: the table in a terminal."""
