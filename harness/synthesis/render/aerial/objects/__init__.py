"""Meshes of the things that stand on the ground. Each faces +x, centred on the origin."""
