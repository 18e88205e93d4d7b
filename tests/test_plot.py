import numpy as np
import pytest

import psicore as pc


def test_latent_space_shows_the_most_relevant_dimensions(fitted):
    top = np.argsort(-fitted.relevance_)[:2]
    dots, ellipses = pc.plot.latent_space(fitted).collections
    np.testing.assert_array_equal(dots.get_offsets(), fitted.embedding_[:, top])
    np.testing.assert_allclose(ellipses.get_widths(), 4 * np.sqrt(fitted.embedding_var_[:, top[0]]))


def test_classes_get_a_legend_and_numbers_a_colour_bar(fitted):
    ax = pc.plot.latent_space(fitted, ["b", "a", "c"] * 50)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b", "c"]
    assert len(pc.plot.latent_space(fitted, np.linspace(0, 1, 150)).figure.axes) == 2


def test_one_dimension_is_drawn_against_the_row(fitted):
    ax = pc.plot.latent_space(fitted, dimensions=[3], uncertainty=False)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("row", "latent dimension 3")


def test_relevance_and_history(fitted):
    heights = [bar.get_height() for bar in pc.plot.relevance(fitted).patches]
    np.testing.assert_array_equal(heights, fitted.relevance_)
    (line,) = pc.plot.bound_history(fitted).lines
    np.testing.assert_array_equal(line.get_ydata(), fitted.bound_history_)


@pytest.mark.parametrize("bad", [{"labels": [1, 2]}, {"dimensions": [0, 5]}, {"dimensions": 1}])
def test_bad_input(fitted, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        pc.plot.latent_space(fitted, **bad)
