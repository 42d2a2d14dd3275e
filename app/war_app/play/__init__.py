"""What the terminal and the browser share: the table, its opponents, its saves and the coach."""
