"""`python training/evaluate.py AGENT` does what `war eval` does."""

import sys

from war_app.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "eval")
    main()
