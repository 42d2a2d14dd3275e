"""`war serve`: the table in a browser. The server holds the games, and `static/` is the page."""
