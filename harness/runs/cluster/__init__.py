"""Several devices or machines, on Ray. Workers compute; only the driver reads the data and writes results."""
