"""Sweeps: many runs from one config, on local processes or a Dask cluster."""
