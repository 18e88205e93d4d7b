"""A coin's bias, learnt flip by flip. Writes coin.png."""

import matplotlib.pyplot as plt
import numpy as np

from psicore import stats

flips = stats.Bernoulli(0.7).rvs(200, random_state=0)
model, bias = stats.conjugate(stats.Bernoulli, stats.Beta(1, 1)), np.linspace(0, 1, 400)
for seen, flip in enumerate(flips, 1):
    model = model.update(flip)
    if seen in (1, 3, 10, 50, 200):
        plt.plot(bias, model.posterior.pdf(bias), label=f"after {seen}")

fair = stats.Bernoulli(0.5).logpmf(flips).sum()
print("95% interval: {:.2f} to {:.2f}".format(*model.posterior.interval(0.95)))
print(
    "probability that the coin is fair: "
    f"{stats.model_probabilities([fair, model.log_evidence])[0]:.1e}"
)
plt.gca().set(xlabel="probability of heads", ylabel="posterior density")
plt.legend()
plt.savefig("coin.png", dpi=150)
