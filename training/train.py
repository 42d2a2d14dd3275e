"""`python training/train.py CONFIG --out DIR` does what `war train` does."""

import sys

from war_app.cli import main

if __name__ == "__main__":
    sys.argv.insert(1, "train")
    main()
