"""The sky, the horizon and the weather behind the drones."""

from .atmosphere import Atmosphere, atmosphere_of
from .frame import backdrop
from .precipitation import precipitate

__all__ = ["Atmosphere", "atmosphere_of", "backdrop", "precipitate"]
