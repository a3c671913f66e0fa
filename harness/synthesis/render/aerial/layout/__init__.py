"""Laying out a site: roads, plots, parking and what is left lying about."""
