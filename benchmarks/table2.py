"""Time and peak memory of Part II's Table 2 from nothing. The limits are 90 minutes and 8 GB.

python benchmarks/table2.py
"""

import os
import tempfile
from pathlib import Path

import pandas as pd
from timing import run_python

STORED = Path(__file__).resolve().parents[1] / "data/results/multimodal.csv"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        # An empty working folder and compilation cache, so that no job, model or program is reused.
        os.chdir(folder)
        cold = {"JAX_COMPILATION_CACHE_DIR": str(Path(folder, "compiled"))}
        usage = run_python(["-m", "hsinterp", "reproduce", "multimodal"], os.devnull, cold)
        made = pd.read_csv(Path(folder, "data/results", STORED.name))
    print(f"Table 2: {usage.seconds / 60:.1f} minutes, {usage.peak_megabytes / 1000:.1f} GB")
    gaps = (made.select_dtypes("number") - pd.read_csv(STORED).select_dtypes("number")).abs()
    print(f"Largest difference from the stored table:\n{gaps.max().to_string()}")
