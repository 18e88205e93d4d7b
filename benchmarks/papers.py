"""Repeat the papers' experiments: `python benchmarks/papers.py FOLDER [PAPER ...]`.

The data cannot be shipped with psicore. FOLDER must hold:

oil.npz              Y, labels, Y_test, labels_test; Bishop & James (1993)
frey_faces.npz       Y, 1965 x 560; Brendan Frey
mocap.npz            Y, seq, Y_test, leg_cols, body_cols, first_hidden_row; subject 35 of
                     mocap.cs.cmu.edu (NSF EIA-0196217), as prepared in SheffieldML/GPmat
pose_silhouette.npz  silhouette, pose, silhouette_test, pose_test; Agarwal & Triggs (2004)
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

import psicore as pc


def titsias_lawrence_2010(folder: Path) -> None:
    oil = np.load(folder / "oil.npz")
    for model in (pc.models.BayesianGPLVM(10, random_state=0), pc.models.GPLVM(2, random_state=0)):
        points = model.fit_transform(oil["Y"])[:, np.argsort(-model.relevance_)[:2]]
        errors = np.sum(oil["labels"][np.argsort(cdist(points, points))[:, 1]] != oil["labels"])
        print(f"oil, {type(model).__name__}: {errors} nearest-neighbour errors in two dimensions")

    rng = np.random.default_rng(0)
    train, test = np.split(rng.permutation(np.load(folder / "frey_faces.npz")["Y"]), [1000])
    hidden = rng.permuted(np.tile(np.arange(560) < 280, (len(test), 1)), axis=1)
    filled = (
        pc.models.BayesianGPLVM(30, random_state=0)
        .fit(train)
        .impute(np.where(hidden, np.nan, test))
    )
    print(f"Frey faces, half hidden: mean absolute error {abs(filled - test)[hidden].mean():.2f}")


def damianou_2011(folder: Path) -> None:
    data = np.load(folder / "mocap.npz")
    centre, scale, test = data["Y"].mean(axis=0), data["Y"].std(axis=0), data["Y_test"]
    for kernel in (pc.kernels.Matern32, pc.kernels.RBF):
        model = pc.models.BayesianGPLVM(9, n_inducing=100, dynamics=kernel(9.0), random_state=0)
        model.fit((data["Y"] - centre) / scale, sequences=data["seq"])
        for part in ("leg", "body"):
            hidden = np.s_[data["first_hidden_row"] :, data[f"{part}_cols"]]
            partial = (test - centre) / scale
            partial[hidden] = np.nan
            errors = np.degrees(model.impute(partial) * scale + centre - test)[hidden]
            print(
                f"motion capture, {kernel.__name__}, {part}: RMSE "
                f"{np.sqrt(np.mean(errors**2)):.2f}°"
            )


def damianou_2012(folder: Path) -> None:
    data = np.load(folder / "pose_silhouette.npz")
    views, given = [data["silhouette"][::3], data["pose"][::3]], data["silhouette_test"]
    mrd = pc.models.MRD(10, random_state=0).fit(views)
    for name, pose in {
        "MRD.predict": mrd.predict([given, None])[1],
        "MRD.impute": mrd.impute([given, None])[1],
        "nearest neighbour": views[1][cdist(given, views[0]).argmin(axis=1)],
    }.items():
        error = np.linalg.norm((pose - data["pose_test"]).reshape(-1, 21, 3), axis=2).mean()
        print(f"silhouette to pose, {name}: mean joint error {error:.2f}")


if __name__ == "__main__":
    papers = {
        paper.__name__: paper for paper in (titsias_lawrence_2010, damianou_2011, damianou_2012)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("papers", nargs="*", help=", ".join(papers))
    options = parser.parse_args()
    for name in options.papers or papers:
        papers[name](options.folder)
