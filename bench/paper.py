"""The paper's experiments, cut down to fit a CPU: 64 tokens of context, and one or two epochs.

It stops after --minutes, at a checkpoint, with status 3. The same command carries on. Each run leaves its
tables in OUT as NAME.txt, NAME.html and NAME.json.
"""

import argparse
import json
import pathlib
import shutil
import subprocess
import sys
import time
from typing import NamedTuple

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "models" / "default"))
from prepare import long_turns, read, write

GRID = "bert,ts,no-isl,no-isl-teacher,no-isl-student,no-scl,full"


class Run(NamedTuple):
    corpus: str
    architecture: str  # of the baseline
    encoder: str
    only: str
    seeds: int
    epochs: int
    rates: list[float]  # the one at which the baseline does best on dev is taken


RUNS = {
    "grid": Run("tiage", "bert", "sentence-transformers/all-MiniLM-L6-v2", GRID, 3, 2, [2e-5, 5e-5, 1e-4]),
    "chinese": Run("kdconv", "bert", "google-bert/bert-base-chinese", "bert,full", 1, 1, [2e-5]),
    "english": Run("tiage", "bert", "google-bert/bert-base-uncased", "bert,full", 1, 1, [2e-5]),
    "t5": Run("tiage", "t5", "google-t5/t5-small", "t5,t5-detect", 3, 2, [1e-4, 3e-4]),
}


def call(command: list[object], deadline: float) -> None:
    with subprocess.Popen(list(map(str, command))) as child:
        try:
            child.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.terminate()
            print("The time is up; the same command carries on.", file=sys.stderr)
            sys.exit(3)
    if child.returncode:
        sys.exit(child.returncode)


def leave_out_tested(data: pathlib.Path, out: pathlib.Path) -> None:
    """Copies the train and dev files, less each dialogue that shares a long turn with the test file."""
    tested = {turn for dialogue in read(data / "test.jsonl") for turn in long_turns(dialogue)}
    for name in "train.jsonl", "dev.jsonl":
        write(out / name, [dialogue for dialogue in read(data / name) if not long_turns(dialogue) & tested])


def take(name: str, run: Run, args: argparse.Namespace, deadline: float) -> None:
    data, out = args.data / run.corpus, args.out / name
    leave_out_tested(data, out)
    shared = ["--train", out / "train.jsonl", "--dev", out / "dev.jsonl", "--tokens", 64]
    shared += ["--epochs", args.epochs or run.epochs, "--device", args.device]
    merits = {}
    for rate in run.rates:
        folder = out / f"rate-{rate}"
        model = ["--arch", run.architecture, "--task", "forecast", "--encoder", run.encoder, "--seed", 1]
        call([args.segue, "train", *shared, *model, "--learning-rate", rate, "--out", folder], deadline)
        card = json.loads((folder / "segue.json").read_bytes())
        merits[rate] = card["training"]["dev_scores"]["forecast"]["ap"]
    best = max(merits, key=lambda rate: merits[rate])
    print(f"{name}: the baseline's average precision on dev is {merits}, so the rate is {best}", flush=True)
    first = out / "seed-1" / run.architecture
    if not first.exists():  # the experiment would train the very same model again
        shutil.copytree(out / f"rate-{best}", first)
    flags = ["--t5", "--t5-learning-rate"] if run.architecture == "t5" else ["--encoder", "--learning-rate"]
    command = [args.segue, "experiment", *shared, flags[0], run.encoder, flags[1], best, "--only", run.only]
    command += [
        "--seeds",
        args.seeds or run.seeds,
        "--test",
        data / "test.jsonl",
        "--out",
        out,
        "--model",
        "default",
    ]
    for ending in "txt", "html", "json":
        call([*command, "-o", args.out / f"{name}.{ending}"], deadline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=pathlib.Path, help="has tiage and kdconv, each with {train,dev,test}.jsonl"
    )
    parser.add_argument("out", type=pathlib.Path)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--minutes", type=float, default=110)
    parser.add_argument("--epochs", type=int, help="in place of each run's own")
    parser.add_argument("--seeds", type=int, help="likewise")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--segue", default="build/segue")
    args = parser.parse_args()
    deadline = time.monotonic() + 60 * args.minutes
    for name in args.runs:
        take(name, RUNS[name], args, deadline)


if __name__ == "__main__":
    main()
