"""Weighted counts of the pairs of patients that are ordered both in time and by score."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.ranking import Ranking, Standings
from predimp_core.models.timeline import running_total

_EXACT_IN_SINGLE = 2**24


def dense_ranks(score: Array, resolution: float) -> Array:
    """Whole numbers from 0 for each row of scores (rows, n), the same for those that are tied."""
    ranking, ranks = Ranking(score, resolution), np.empty(score.size, np.int64)
    ranks[ranking.order] = ranking.tie_number
    by_row = ranks.reshape(score.shape)
    return by_row - by_row.min(axis=-1, keepdims=True)


def pair_weights(
    ranks: Array, own: Array, own_key: Array, rivals: Array, rival_key: Array, weight: Array
) -> tuple[Array, Array]:
    """For each patient in `own`, the weight of the rivals with a lower key: (2, ..., own).

    The first array counts only those of a lower rank too, and half of those of the same.
    `weight` (..., rivals) ends in the ranks' rows, unless there is only one. Keys are whole
    numbers from 0, and each pair is counted at the highest bit in which its keys differ.
    """
    by_key = np.argsort(rival_key, kind="stable")
    rivals, rival_key, weight = rivals[by_key], rival_key[by_key], weight[..., by_key]
    outranked, span = np.zeros((*weight.shape[:-1], len(own))), ranks.shape[-1]
    for bit in range(int(own_key.max()).bit_length()):
        upper, lower = (own_key >> bit) % 2 == 1, (rival_key >> bit) % 2 == 0
        if not (upper.any() and lower.any()):
            continue
        blocks = [own_key[upper] >> (bit + 1), rival_key[lower] >> (bit + 1)]
        offset, asking = span * np.concatenate(blocks), len(blocks[0])
        score = ranks[:, np.concatenate([own[upper], rivals[lower]])] + offset
        single = offset.max() + span < _EXACT_IN_SINGLE  # which sorts four times as fast
        ranking = Ranking(score.astype(np.float32 if single else float), 0)
        weights = np.zeros((*weight.shape[:-1], len(offset)), weight.dtype)
        weights[..., asking:] = weight[..., lower]
        standings = Standings(ranking, np.arange(len(offset)) < asking)
        below = standings.weight_below(weights)
        found = np.empty((len(below), score.size))
        found[:, standings.patients] = below
        in_earlier_blocks = running_total(weights[..., asking:])[
            ..., np.searchsorted(*blocks[::-1])
        ]
        outranked[..., upper] += found.reshape(weights.shape)[..., :asking] - in_earlier_blocks
    return outranked, running_total(weight)[..., np.searchsorted(rival_key, own_key)]
