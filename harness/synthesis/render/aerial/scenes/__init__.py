"""One module a scene. Each lists its plans: functions that lay a site out, named for what they make."""

from . import dense, desert, forest, industrial, plain, residential, rural, scrubland, urban

SETTINGS = {
    "dense": dense.SETTING,
    "desert": desert.SETTING,
    "forest": forest.SETTING,
    "industrial": industrial.SETTING,
    "plain": plain.SETTING,
    "residential": residential.SETTING,
    "rural": rural.SETTING,
    "scrubland": scrubland.SETTING,
    "urban": urban.SETTING,
}
