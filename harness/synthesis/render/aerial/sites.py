"""From a layout's seed to a finished site, without drawing anything."""

from ..engine.draws import Draws
from .capture import Capture
from .layout.site import Site
from .layout.traffic import park_cars
from .scenes import SETTINGS
from .taxonomy import MAX_VEHICLES, Layout

_ATTEMPTS = 200


def capture_of(layout: Layout) -> Capture:
    return Capture.drawn(Draws("capture", layout.scene, layout.seed))


def plan_of(layout: Layout) -> int:
    """The position of the layout's plan among those of its scene."""
    return Draws("plan", layout.scene, layout.seed).integer(0, len(SETTINGS[layout.scene].plans))


def lay_out(layout: Layout) -> Site:
    """A plan that comes out too cramped is drawn again, so every kind of plan stays equally common."""
    setting, lean = SETTINGS[layout.scene], capture_of(layout).lean
    plan = setting.plans[plan_of(layout)]
    for attempt in range(_ATTEMPTS):
        site = Site(Draws("site", layout.scene, layout.seed, attempt), setting, lean, layout.held_out_shapes)
        site.plan = plan.__name__
        plan(site)
        if park_cars(site, layout.vehicles):
            setting.wilderness(site)
            for finish in site.finishing:
                finish()
            return site
    raise RuntimeError(f"the plan {plan.__name__} has no room for {MAX_VEHICLES} vehicles in {layout}")
