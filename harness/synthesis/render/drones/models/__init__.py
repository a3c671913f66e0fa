"""Meshes of drones, payloads and birds. x is forward and z is up; a drone or a bird is about `solids.SPAN` wide."""
