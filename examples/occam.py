"""Occam's razor picks a kernel for the Mauna Loa CO2 record. Writes occam.png."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import psicore as pc
from psicore.kernels import RBF, Matern32, Periodic, RationalQuadratic

year, co2 = np.loadtxt(Path(__file__).with_name("mauna_loa.csv"), delimiter=",", unpack=True)
X = year[:, None]

trend = RBF(50.0, 2500.0)
season = RBF(100.0, 4.0) * Periodic(period=1.0, fixed="period")
weather = Matern32(1.0, 0.25)
needless = Periodic(period=7.0, fixed="period", variance=0.1) + RationalQuadratic(5.0, 0.1)
candidates = {
    "trend": trend,
    "trend + season": trend + season,
    "trend + season + weather": trend + season + weather,
    "... + a seven-year cycle and more": trend + season + weather + needless,
}
result = pc.models.compare_kernels(list(candidates.values()), X, co2, n_restarts=1, random_state=0)

print(f"{'kernel':34}  best fit  evidence  probability")
for name, model, evidence, probability in zip(candidates, *result, strict=True):
    print(f"{name:34}{model.log_marginal_likelihood_:10.1f}{evidence:10.1f}{probability:13.3f}")

pc.plot.fit(result.best, X, co2, limits=(1958, 2020)).set(xlabel="year", ylabel="CO₂, ppm")
plt.savefig("occam.png", dpi=150)
