"""Labels, predictions and images: records, file formats and benchmarks."""
