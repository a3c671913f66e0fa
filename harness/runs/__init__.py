"""Running a model over a data set, and the folder that keeps its predictions."""
