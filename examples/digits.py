"""Embed scikit-learn's handwritten digits 0 to 4: `python examples/digits.py [picture.png]`."""

import sys
import time

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits

import psicore as pc

picture = sys.argv[1] if len(sys.argv) > 1 else "digits.png"
images, labels = load_digits(n_class=5, return_X_y=True)

start = time.perf_counter()
model = pc.models.BayesianGPLVM(n_components=10, random_state=0).fit(images)
print(f"bound {model.bound_:.0f} after {model.n_iter_} steps, {time.perf_counter() - start:.1f} s")

kept = np.flatnonzero(model.relevance_ > 0.01 * model.relevance_.max())
print(f"kept {len(kept)} of {model.n_components} dimensions at 1% of the top relevance: {kept}")

figure, axes = plt.subplot_mosaic("aab;aac", figsize=(12, 7), layout="constrained")
pc.plot.latent_space(model, labels, ax=axes["a"])
pc.plot.relevance(model, ax=axes["b"])
pc.plot.bound_history(model, ax=axes["c"])
figure.savefig(picture, dpi=120)
print(f"wrote {picture}")
