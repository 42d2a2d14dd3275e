"""Limits on what a user may ask for, each far above real use. docs/limits.md lists them."""

MAX_SEED = 2**64 - 1
MAX_ENVS = 10_000_000
MAX_GAMES = 1_000_000_000
MAX_PILE_CARDS = 10_000
MAX_THREADS = 1024
MAX_AGENT_FILE_BYTES = 256 * 2**20
