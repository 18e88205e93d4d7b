"""Densities, tails, quantiles, fits and conjugate updates."""

import numpy as np

from psicore import stats

SIZE = 100_000


def distributions() -> dict[str, stats.Distribution]:
    rng = np.random.default_rng(0)
    (a, b), cov = rng.uniform(0.5, 50, (2, SIZE)), np.cov(rng.normal(size=(6, 40)))
    return {
        "Normal": stats.Normal(a, b),
        "Beta": stats.Beta(a, b),
        "Gamma": stats.Gamma(a, scale=b),
        "StudentT": stats.StudentT(a),
        "Binomial": stats.Binomial(np.ceil(a * b), a / 51),
        "Dirichlet": stats.Dirichlet(a[:7] / 10),
        "MultivariateNormal": stats.MultivariateNormal(np.zeros(6), cov),
        "Wishart": stats.Wishart(9, cov),
    }


class Densities:
    params = (list(distributions()),)
    param_names = ("distribution",)

    def setup(self, name: str) -> None:
        self.distribution = distributions()[name]
        self.x = self.distribution.rvs(SIZE, 0)

    def time_log_density(self, name: str) -> None:
        getattr(self.distribution, "logpmf" if name == "Binomial" else "logpdf")(self.x)

    peakmem_log_density = time_log_density


class Inference:
    def setup(self) -> None:
        self.x = stats.StudentT(4).rvs((10, SIZE), 0)
        self.p = stats.Beta(2, 3).rvs(SIZE, 0)

    def time_student_quantiles(self) -> None:
        stats.StudentT(4).ppf(np.linspace(0, 1, SIZE))

    def time_student_fit(self) -> None:
        stats.StudentT.fit(self.x[0])

    def time_update(self) -> None:
        model = stats.conjugate(stats.Normal, stats.NormalGamma(0, 1, 1, 1)).update(self.x)
        model.predictive.logpdf(model.log_evidence)

    def time_beta_fit(self) -> None:
        stats.Beta.fit(self.p)

    def time_count_update(self) -> None:
        stats.conjugate(stats.Bernoulli, stats.Beta(1, 1)).update(self.p > 0.5)

    peakmem_update, peakmem_count_update = time_update, time_count_update
    peakmem_beta_fit = time_beta_fit
