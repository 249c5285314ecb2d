"""Power-IDI's inner loop, the costliest of a bootstrap. It works in one array."""

import numpy as np

from predimp_core.arrays import Array, log_one_plus_exp, one_minus_exp


class Margins:
    """Log-odds z, split once into the parts that every beta needs."""

    def __init__(self, margin: Array) -> None:
        self.negative_part, self.minus_size = np.minimum(margin, 0), -np.abs(margin)

    def one_minus_power(self, beta: float) -> Array:
        """1 - r^beta, for r = expit(z / (1 - beta)).

        (1 - beta) log r = min(z, 0) - (1 - beta) log(1 + exp(-|z| / (1 - beta))).
        """
        work = log_one_plus_exp(self.minus_size * (1 / (1 - beta)))
        work *= beta - 1
        work += self.negative_part
        work *= beta / (1 - beta)
        return one_minus_exp(work)
