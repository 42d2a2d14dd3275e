"""Language models as players: a position in words, and a bid from a reply."""
