"""How often the input check refuses a right scene, and how often it passes a wrong one.

python test/benchmarks/input_check.py FOLDER_OF_REAL_DATA [SEED...]
"""

import runpy
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
# A correction counts as off if a band is left further than this from its right values.
TOLERANCE = 0.3


def tally(folder, seeds):
    from scene_pairs import all_pairs

    counts = defaultdict(Counter)
    for pair in (pair for seed in seeds for pair in all_pairs(folder, seed)):
        start, mistake = time.perf_counter(), pair.mistake()
        found = Counter(pairs=1, refused=mistake is not None, seconds=time.perf_counter() - start)
        if pair.is_wrong and mistake is not None and mistake.is_corrected:
            is_off = pair.right is None or pair.error_after(mistake) > TOLERANCE
            found.update(corrected=1, off=int(is_off))
        for case in (pair.case, "~ all"):
            counts[pair.is_wrong, case].update(found)
    return counts


def main():
    sys.path.insert(0, str(TESTS / "support"))
    runpy.run_path(str(TESTS / "conftest.py"))
    counts = tally(Path(sys.argv[1]), [int(seed) for seed in sys.argv[2:]] or [0])
    print(f"{'':40} pairs refused corrected  off    ms")
    for (is_wrong, case), row in sorted(counts.items()):
        print(
            f"{'wrong' if is_wrong else 'right'}: {case:33} {row['pairs']:5} {row['refused']:7d} "
            f"{row['corrected']:9} {row['off']:4} {1000 * row['seconds'] / row['pairs']:5.0f}"
        )


if __name__ == "__main__":
    main()
