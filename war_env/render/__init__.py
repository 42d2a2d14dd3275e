"""Drawing a game's public state, as text and as a picture."""
