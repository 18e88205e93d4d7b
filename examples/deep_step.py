"""A step function under a plain GP and a deep one. Writes deep_step.png."""

import matplotlib.pyplot as plt
import numpy as np

import psicore as pc

rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (600, 1))
y = np.sign(X[:, 0]) + 0.03 * rng.normal(size=len(X))
models = pc.models.GPRegressor(), pc.models.DeepGPRegressor((1, 1), n_inducing=20, random_state=0)

figure, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for model, ax in zip(models, axes, strict=True):
    model.fit(X[:100], y[:100])
    score = model.log_predictive_density(X[100:], y[100:]).mean()
    print(title := f"{type(model).__name__}: {score:.2f} nats for each new point")
    pc.plot.fit(model, X[:100], y[:100], ax=ax).set_title(title)
figure.savefig("deep_step.png", dpi=100)
