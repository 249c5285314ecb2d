"""How often boosting is called improved, where logistic regression is true and where it is not.

python benchmarks/learners.py --trials 100
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from predimp_core import compare

COVARIATES = ["a", "b", "c", "d"]
INTERACTIONS = {"logistic": 0.0, "interaction": 2.0}


def cohort(rng: np.random.Generator, patients: int, interaction: float) -> pd.DataFrame:
    data = pd.DataFrame(rng.normal(size=(patients, len(COVARIATES))), columns=COVARIATES)
    linear = -0.7 + 0.8 * data.a + 0.5 * data.b + 0.4 * data.c + interaction * data.a * data.b
    return data.assign(y=rng.random(patients) < expit(linear))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--patients", type=int, default=600)
    parser.add_argument("--learner", default="boosting")
    parser.add_argument("--resamples", default="auto")
    options = parser.parse_args()
    models = {"old": COVARIATES, "new": COVARIATES, "new_learner": options.learner}
    improved = dict.fromkeys(INTERACTIONS, 0)
    for trial in range(options.trials):
        for at, (truth, interaction) in enumerate(INTERACTIONS.items()):
            data = cohort(np.random.default_rng([at, trial]), options.patients, interaction)
            result = compare(data, "y", **models, resamples=options.resamples, seed=trial)
            improved[truth] += result.verdict == "improved"
        print(f"Improved in {trial + 1} studies of each truth: {improved}", flush=True)


if __name__ == "__main__":
    main()
