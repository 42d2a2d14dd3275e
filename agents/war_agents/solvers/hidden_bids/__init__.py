"""Games with hidden bids: a seat's information states, and the best response that knows only those."""
