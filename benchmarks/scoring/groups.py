"""Figures on how a rollout ranks among those of its question, which is what GRPO uses."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .items import Flags, Floats, Indices, Items, Verdicts

_NOISE = 1e-9


def order_agreement(items: Items, verdicts: Verdicts) -> tuple[Floats, Floats]:
    """For each item: the share of its worse group-mates that it outscores, and their number."""
    share, worse = np.zeros(len(items.label)), np.zeros(len(items.label))
    for members in _groups(items.group, ~verdicts.skipped):
        label, credit, known = (
            items.label[members],
            verdicts.credit[members],
            ~verdicts.failed[members],
        )
        for level in np.unique(label)[1:]:
            above, below = label == level, label < level
            beaten = np.searchsorted(np.sort(credit[below & known]), credit[above] - _NOISE)
            share[members[above]] = beaten * known[above] / below.sum()
            worse[members[above]] = below.sum()
    return share, worse


def sign_flips(items: Items, verdicts: Verdicts) -> tuple[Flags, Flags]:
    """Whether each item's advantage has the wrong sign, and whether the gold gives it one."""
    wanted = _advantage(items.label, items.group, ~verdicts.skipped)
    given = _advantage(verdicts.credit, items.group, ~verdicts.skipped & ~verdicts.failed)
    return np.sign(wanted) * np.sign(given) < 0, wanted != 0


def length_sides(items: Items, truth: Floats) -> Iterator[tuple[Flags, Flags]]:
    """For each label, its longer items and its shorter ones: in a pair, than the other one."""
    for label in np.unique(truth):
        own = truth == label
        if items.gold.kind == "pairs":
            excess = _advantage(items.length, items.group, np.ones_like(own))
            yield own & (excess > 0), own & (excess < 0)
        else:
            middle = np.median(items.length[own])
            yield own & (items.length > middle), own & (items.length <= middle)


def _advantage(values: Floats, group: Indices, among: Flags) -> Floats:
    means = np.bincount(group, values * among) / np.maximum(np.bincount(group, among), 1)
    gaps = (values - means[group]) * among
    return np.where(np.abs(gaps) > _NOISE, gaps, 0)


def _groups(group: Indices, among: Flags) -> Iterator[Indices]:
    members = np.flatnonzero(among)
    members = members[np.argsort(group[members], kind="stable")]
    edges = np.r_[0, np.flatnonzero(np.diff(group[members])) + 1, len(members)]
    return (members[start:end] for start, end in pairwise(edges) if end - start > 1)
