"""Choosing the edits that even out the attributes' histograms."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from harness.synthesis.generative.journal import Edit

Values = Mapping[str, str]


def histogram(values: Sequence[str], attribute: str, images: Collection[Values]) -> dict[str, int]:
    """The counts of `values` in order, and then those of any other value."""
    return dict.fromkeys(values, 0) | Counter(image[attribute] for image in images)


def plan_edits(
    targets: Mapping[str, Sequence[str]],
    sources: Mapping[str, Values],
    edited: Collection[Values],
    earlier: Sequence[Edit],
    hopeless: Collection[tuple[str, str]],
    count: int,
    seed: int,
) -> list[Edit]:
    """Up to `count` new edits of `sources`, each drawn as if those before it had worked.

    A target is drawn from the complementary distribution: in proportion to how far its count lies below the highest.
    An edit also adds to its source's other values, so sources in which those are rare are preferred.
    """
    names, images = list(sources), [*sources.values(), *edited]
    bins = {attribute: histogram(values, attribute, images) for attribute, values in targets.items()}
    counts = {attribute: np.array(list(bins[attribute].values())) for attribute in bins}
    codes = {
        attribute: np.array([list(bins[attribute]).index(image[attribute]) for image in sources.values()], np.int64)
        for attribute in bins
    }
    row_of = {name: row for row, name in enumerate(names)}
    uses = np.zeros(len(names))
    # For each attribute, the sources that can still be given each of its values.
    open_to = {attribute: codes[attribute] != np.arange(len(targets[attribute]))[:, None] for attribute in bins}

    def take(edit: Edit) -> None:
        uses[row_of[edit.source]] += 1
        open_to[edit.attribute][targets[edit.attribute].index(edit.target), row_of[edit.source]] = False

    for edit in earlier:
        take(edit)
    pairs = [(one, code) for one in bins for code, value in enumerate(targets[one]) if (one, value) not in hopeless]
    random = np.random.default_rng([seed, len(earlier)])
    planned: list[Edit] = []
    while len(planned) < count:
        lack = {one: np.maximum(counts[one][: len(targets[one])].max() - counts[one], 0) for one in bins}
        for one in bins:
            lack[one][len(targets[one]) :] = 0  # nobody asked for a value that the taxonomy grew
        need = np.array([lack[one][code] * open_to[one][code].any() for one, code in pairs], np.float64)
        if not need.any():
            break
        attribute, code = pairs[random.choice(len(pairs), p=need / need.sum())]
        others = [one for one in bins if one != attribute]
        # Each source is one group, and intervals narrow with the number of groups.
        worth = open_to[attribute][code] / (1 + uses) ** 2
        for other in others:
            worth = worth * (1 + lack[other][codes[other]])
        row = random.choice(len(names), p=worth / worth.sum())
        planned.append(Edit(names[row], attribute, targets[attribute][code]))
        take(planned[-1])
        counts[attribute][code] += 1
        for other in others:
            counts[other][codes[other][row]] += 1
    return planned
