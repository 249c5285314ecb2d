"""Weighted counts of the pairs of patients that are ordered both in time and by score."""

import numpy as np

from predimp_core.arrays import Array
from predimp_core.indices.ranking import Ranking
from predimp_core.models.timeline import running_total
from predimp_core.running import running_sums, take_flat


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
    rivals, rival_key, weight = rivals[by_key], rival_key[by_key], weight.take(by_key, axis=-1)
    own_rank, rival_rank = ranks.take(own, axis=1), ranks.take(rivals, axis=1)
    span, keys = ranks.shape[-1], int(max(own_key.max(), rival_key.max(initial=0))) + 1
    lower_key = running_total(weight)
    outranked = np.zeros((*weight.shape[:-1], len(own)))
    for bit in range(int(own_key.max()).bit_length()):
        upper = np.flatnonzero((own_key >> bit) % 2 == 1)
        lower = np.flatnonzero((rival_key >> bit) % 2 == 0)
        if not (len(upper) and len(lower)):
            continue
        own_block, rival_block = own_key[upper] >> (bit + 1), rival_key[lower] >> (bit + 1)
        outranked[..., upper] += _weight_before(
            own_rank.take(upper, axis=1) + span * own_block,
            rival_rank.take(lower, axis=1) + span * rival_block,
            weight.take(lower, axis=-1),
            np.searchsorted(rival_block, own_block),
        )
    if (ranks.max(axis=1) < span - 1).any():
        # In order of rank and then of key, a patient's ties lie just before them.
        starts = own_rank * keys
        both = _weight_before(
            np.hstack([starts, starts + own_key]), rival_rank * keys + rival_key, weight
        )
        outranked += (both[..., len(own) :] - both[..., : len(own)]) / 2
    return outranked, lower_key.take(np.searchsorted(rival_key, own_key), axis=-1)


def _weight_before(own: Array, rivals: Array, weight: Array, skipped: Array | None = None) -> Array:
    """For each of the whole numbers `own` (rows, m), the weight of the rivals with a lower one.

    The first rivals, as many as each has `skipped`, are lower for certain and are left out.
    """
    rows, asking = own.shape
    packed = np.hstack([own, rivals])
    # Sorting is far quicker than argsort, so each number carries its place in its lowest bits.
    bits = packed.shape[1].bit_length()
    packed <<= bits
    packed |= np.arange(packed.shape[1])
    packed.sort()
    packed &= 2**bits - 1
    asks, row = packed < asking, np.arange(rows)[:, None]
    at = np.flatnonzero(asks).reshape(rows, asking)
    passed = np.empty((rows, asking), np.intp)
    passed[row, packed.take(at)] = at - packed.shape[1] * row - np.arange(asking)
    order = packed[~asks].reshape(rows, -1) + (rivals.shape[1] * row - asking)
    running = running_sums(take_flat(weight, order))
    starts = running.shape[-1] * row
    found = take_flat(running, starts + passed)
    return found if skipped is None else found - take_flat(running, starts + skipped)
