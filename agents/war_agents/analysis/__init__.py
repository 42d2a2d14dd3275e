"""What `solve` and `exploit` report, and their figures."""
