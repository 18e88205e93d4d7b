"""Deep GPs of depth 1 to 5 on the digits 0, 1 and 6, fifty of each. Writes deep_digits.png."""

import matplotlib.pyplot as plt
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

import psicore as pc

images, labels = load_digits(return_X_y=True)
rows = np.concatenate([np.flatnonzero(labels == digit)[:50] for digit in (0, 1, 6)])
images, labels = images[rows], labels[rows]

print("depth     bound  nearest-neighbour errors in the top layer")
for depth in range(1, 6):
    model = pc.models.DeepGP((10, 8, 6, 5, 4)[:depth], n_inducing=30, random_state=0).fit(images)
    points = model.embedding_ * np.sqrt(model.relevances_[-1])
    nearest = np.argsort(cdist(points, points))[:, 1]
    print(f"{depth:5}{model.bound_:10.0f}{np.sum(labels[nearest] != labels):6}")

figure, axes = plt.subplot_mosaic(
    "ab;cc", height_ratios=[3, 1], figsize=(11, 6), layout="constrained"
)
pc.plot.latent_space(model, labels, ax=axes["a"])
pc.plot.relevance(model, ax=axes["b"])
pc.plot.traversal(model, model.relevances_[-1].argmax(), image_shape=(8, 8), ax=axes["c"])
figure.savefig("deep_digits.png", dpi=100)
