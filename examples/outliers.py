"""Student's t shrugs off outliers that drag a Gaussian away. Writes outliers.png."""

import matplotlib.pyplot as plt
import numpy as np

from psicore import stats

x = np.append(stats.Normal().rvs(100, random_state=0), [9, 10, 10.5, 12, 13])
grid = np.linspace(-6, 14, 400)
plt.hist(x, 40, density=True, color="lightgrey")
for family in (stats.Normal, stats.StudentT):
    fitted = family.fit(x)
    print(fitted)
    plt.plot(grid, fitted.pdf(grid), label=family.__name__)
plt.legend()
plt.savefig("outliers.png", dpi=150)
