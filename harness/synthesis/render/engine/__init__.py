"""A small software renderer. `mesh`, `material`, `decal` and `scene` describe a world; the rest draw it."""
