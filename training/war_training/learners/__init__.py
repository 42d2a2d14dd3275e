"""The learners. Each only advances, saves, restores and exports; the runner does the rest.

A subclass of `Learner` with a `name`, in any module here, is one that a config can choose. These modules are
imported to check every config, so they import torch only inside their methods.
"""
