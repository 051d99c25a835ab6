import pickle

import matplotlib
import numpy as np

import elemap as em


def test_a_frozen_figure_is_drawn_where_its_labels_were_placed():
    with matplotlib.rc_context({"figure.constrained_layout.use": True}):
        figure = em.plots.map(em.Map().fit(["MgO", "CaO", "TiO2", "SiO2"]))
    assert figure.get_layout_engine() is None
    placed = figure.axes[0].transData.transform([(0, 0), (1, 1)])
    figure = pickle.loads(pickle.dumps(figure))
    figure.draw_without_rendering()
    np.testing.assert_allclose(figure.axes[0].transData.transform([(0, 0), (1, 1)]), placed)
