"""bench.py three times, as a table of medians: `python -m benchmarks.side_by_side "penstock serve" PATH/peer`."""

import statistics
import sys

import bench

RUNS = 3
FIGURES = {
    "First word, ms": lambda row: row["first_word_ms"],
    "Turns a second": lambda row: row["turns_per_second"],
    "One stream, words a second": lambda row: row["burst_words_per_second"],
    "200 streams, slowdown": lambda row: row["crowd_200"]["p95_slowdown"],
    "200 streams, CPU µs a word": lambda row: row["crowd_200"]["cpu_us_per_word"],
    "20 people on a blocking 1 s pipe, s": lambda row: row["blocking_slowdown"],
    "Idle memory, MB": lambda row: row["idle_memory_mb"],
    "Start, s": lambda row: row["start_seconds"],
}


def main(commands: list[str]) -> None:
    """Each ratio is the first command's figure over the last's, within one run."""
    runs = [bench.compare(commands, [50, 200]) for _ in range(RUNS)]
    print(f"| Figure | {' | '.join(commands)} | Ratio |")
    for name, figure_of in FIGURES.items():
        columns = [[figure_of(run[command]) for run in runs] for command in commands]
        columns.append([round(first / last, 3) for first, last in zip(columns[0], columns[-1], strict=True)])
        cells = (f"{statistics.median(values):g} ({min(values):g} to {max(values):g})" for values in columns)
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1:])
