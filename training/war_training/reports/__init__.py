"""Reports: the curves, cross-play and openings of many runs, on one page. Nothing here loads torch."""
