"""Learning with inputs, or labels, that are only partly known (Damianou & Lawrence 2015)."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import psicore as pc

rng = np.random.default_rng(0)

# Semi-described regression: most rows lack an input, yet their outputs still teach the model.
X = rng.normal(size=(700, 3))
Y = np.sin(X @ rng.normal(0, 0.7, (3, 6))) + rng.normal(0, 0.05, (700, 6))
partial = X[:200].copy()
partial[np.arange(20, 200), rng.integers(3, size=180)] = np.nan
for name, rows in [("the 20 complete rows", 20), ("all 200 rows", 200)]:
    model = pc.models.SparseGPRegressor(n_inducing=40, random_state=0).fit(partial[:rows], Y[:rows])
    print(f"R² from {name}: {model.score(X[200:], Y[200:]):.3f}")

# Semi-supervised learning: every image shapes the latent space, and draws from the posteriors of a
# few labelled ones train the classifier.
images, labels = load_digits(n_class=5, return_X_y=True)
model = pc.models.BayesianGPLVM(6, n_inducing=30, random_state=0).fit(images)
draws = rng.normal(model.embedding_[:10], np.sqrt(model.embedding_var_[:10]), (50, 10, 6))
for name, known, unknown in [
    ("pixels", images[None, :10], images[10:]),
    ("latent points", draws, model.embedding_[10:]),
]:
    classifier = LogisticRegression(max_iter=1000).fit(
        np.vstack(known), np.tile(labels[:10], len(known))
    )
    print(f"accuracy from 10 labels, on {name}: {classifier.score(unknown, labels[10:]):.3f}")
