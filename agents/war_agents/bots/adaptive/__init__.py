"""The agent that finds habits in its rivals, and exploits them safely."""
