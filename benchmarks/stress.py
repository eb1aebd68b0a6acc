"""The stress scenarios at full size. Any loss, repeat, stray process or failed verify raises."""

from benchmarks.rig import rig
from tests.support.stress import kill_at_random, race_abort_with_fold, start_together


def main() -> None:
    with rig() as (program, provider, _):
        start_together(program, 32)
        print("32 starts at once on a new store: all complete", flush=True)
        commands = kill_at_random(program, provider, kills=200, seed=2)
        print(f"200 kills: {commands} commands ran, each once; no event lost, no process left", flush=True)
        print(f"40 aborts racing with a fold, one status each: {race_abort_with_fold(program, provider, 40, seed=2)}")
        print(program("replay", "--verify").stdout, end="")


if __name__ == "__main__":
    main()
