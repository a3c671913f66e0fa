"""GeoTIFFs and other images that are too large or too deep to decode whole."""
