"""`python -m war_app` is the `war` command."""

from war_app.cli import main

if __name__ == "__main__":
    main()
