import numpy as np
from scipy.stats import multivariate_t

from texseg.clustering.students import Moments, Students


def test_costs_are_negative_log_densities_up_to_one_constant():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=600)
    points = (rng.normal(size=(600, 4)) * (1 + labels[:, None]) + labels[:, None]).astype(np.float32)
    groups = [points[labels == label] for label in range(3)]
    expected = [-multivariate_t(each.mean(0), np.cov(each.T, bias=True), df=7).logpdf(points) for each in groups]

    moments = Moments.of(points, labels, 3)
    costs = Students.of(moments.means, moments.covariances(np.eye(4), weight=0), freedom=7).costs(points)

    assert np.ptp(costs.T - expected) < 1e-3
