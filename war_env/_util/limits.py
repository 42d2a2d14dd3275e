"""Limits on what a user may ask for, each far above real use. docs/reference/limits.md lists them."""

MAX_SEED = 2**64 - 1
MAX_ENVS = 10_000_000
MAX_GAMES = 1_000_000_000
MAX_PILE_CARDS = 10_000
MAX_THREADS = 1024
MAX_AGENT_FILE_BYTES = 256 * 2**20
MAX_NAME_LENGTH = 4096  # characters of an agent's name
MAX_COUNTERS = 16
MAX_MEMBERS = 10_000  # of a mixture
MAX_SERIES = 10_000  # games in one series
MAX_MEMORY_BYTES = 2**17  # of an agent's memory of one series
MAX_TIME_LIMIT = 86_400  # seconds
MAX_LINEUPS = 10_000
MAX_CONFIG_BYTES = 2**20
MAX_CONFIG_DEPTH = 20
MAX_CONFIG_VALUES = 100_000
MAX_STEPS = 10**13
MAX_TRAINING_ENVS = 262_144
MAX_SWEEP_RUNS = 10_000
MAX_REPORT_RUNS = 10_000
MAX_CURVES_BYTES = 32 * 2**20  # of a CSV file for a report
MAX_RECORD_LINE = 2**20  # characters
