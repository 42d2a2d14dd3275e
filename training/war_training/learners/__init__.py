"""The learners. Each only advances, saves, restores and exports; the runner does the rest.

`registry.py` lists those that a config can choose. Their modules are imported to check every config, so they import
torch only inside their methods.
"""
