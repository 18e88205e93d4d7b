"""A neural encoder trained through the GP-LVM bound. Needs torch."""

import torch
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import psicore as pc
from psicore.interop.torch import bayesian_gplvm

images, labels = load_digits(n_class=5, return_X_y=True)
Y, Q = torch.tensor((images - images.mean(axis=0)) / images.std()), 4
train, test = slice(600), slice(600, None)

torch.manual_seed(0)
encoder = torch.nn.Sequential(
    torch.nn.Linear(64, 64), torch.nn.Tanh(), torch.nn.Linear(64, 2 * Q)
).double()
Z, logs = torch.randn(30, Q, requires_grad=True), torch.zeros(Q + 1, requires_grad=True)
optimiser = torch.optim.Adam([*encoder.parameters(), Z, logs], lr=0.02)
for step in range(201):
    mean, log_var = encoder(Y[train]).split(Q, dim=1)
    noise, params = 0.1 * logs[Q].exp(), {"lengthscale": logs[:Q].exp()}
    bound = bayesian_gplvm(
        pc.kernels.RBF(), mean, (log_var - 3).exp(), Y[train], Z, noise, params=params
    )
    optimiser.zero_grad()
    (-bound).backward()
    optimiser.step()
    if step % 50 == 0:
        print(f"step {step}: bound {bound.item():.0f}")

points = encoder(Y)[:, :Q].detach().numpy()
accuracy = (
    KNeighborsClassifier(1).fit(points[train], labels[train]).score(points[test], labels[test])
)
print(f"nearest-neighbour accuracy on unseen digits: {accuracy:.2f}")
