import numpy as np
import pytest

import terraglass.core as tg
from tasks import nc_points


@pytest.mark.slow
def test_context_adds_four_points_on_north_carolina(real_data, tmp_path):
    task = nc_points(real_data, tmp_path)

    def accuracy(**recipe):
        stack = task.stack(**recipe)
        samples = task.samples(stack)
        runs = (tg.train(tg.MLP(seed=seed), stack, samples, folds=0) for seed in range(5))
        return np.mean([task.accuracy(run.model) for run in runs])

    assert accuracy(context="1,3,7") - accuracy() >= 0.04
