"""Run the nine cells of the published simulation, and print them beside the published tables.

python benchmarks/published_tables.py [--datasets 100000]
"""

import argparse

from predimp_core.simulation.published import DATASETS, SIZES, beside_published, table_columns
from predimp_core.simulation.scenarios import SCENARIOS
from predimp_core.simulation.study import simulate
from predimp_core.text.rounding import fixed


def mean_text(cell):
    published = fixed(cell.published, cell.decimals) + "†" * cell.misprinted
    return fixed(cell.ours, cell.decimals), published


def share_text(cell):
    return fixed(100 * cell.ours, 2), fixed(100 * cell.published, 2)


def print_table(runs, which, text):
    labels = [summary.index.label for summary in table_columns(runs[0])]
    print(f"| Scenario | n | Source | {' | '.join(labels)} |")
    print("|---|---:|---|" + "---:|" * len(labels))
    for run in runs:
        cells = [pair[which] for pair in beside_published(run).values()]
        ours = [text(cell)[0] if cell.agrees else f"**{text(cell)[0]}**" for cell in cells]
        print(f"| {run.design.scenario.label} | {run.design.n:,} | predimp | {' | '.join(ours)} |")
        print(f"| | | published | {' | '.join(text(cell)[1] for cell in cells)} |")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=DATASETS)
    datasets = parser.parse_args().datasets
    rows = [(scenario, n) for scenario in SCENARIOS for n in SIZES]
    runs = [simulate(*row, datasets, seed) for seed, row in enumerate(rows)]
    print("Means\n")
    print_table(runs, 0, mean_text)
    print("Percentage of data sets with a positive value\n")
    print_table(runs, 1, share_text)
    for theirs in (DATASETS, 10_000, 5_000):
        pairs = [pair for run in runs for pair in beside_published(run, theirs).values()]
        gaps = [cell.gap for pair in pairs for cell in pair]
        agreeing = sum(cell.agrees for pair in pairs for cell in pair)
        print(
            f"If the published tables rest on {theirs:,} data sets, {agreeing} of {len(gaps)} "
            f"values agree, and the widest gap is {max(gaps):.1f} errors."
        )
    cells = [
        (f"{run.title}, {key}, {kind}", cell)
        for run in runs
        for key, pair in beside_published(run).items()
        for kind, cell in zip(("mean", "share positive"), pair, strict=True)
    ]
    print("\nThe widest gaps:")
    for name, cell in sorted(cells, key=lambda item: -item[1].gap)[:10]:
        print(f"  {name}: {cell.ours:.5f} against {cell.published:.5f}, {cell.gap:.1f} errors")
    for run in runs:
        for caution in run.cautions:
            print(f"{run.title}: {caution}")


if __name__ == "__main__":
    main()
