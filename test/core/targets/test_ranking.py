import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from terraglass.core.targets.ranking import area_under_roc


@pytest.mark.parametrize("seed", range(5))
def test_the_area_under_the_roc_curve_is_scikit_learns_also_with_ties(seed):
    random = np.random.default_rng(seed)
    positive = random.random(200) < 0.3
    scores = (random.normal(size=200) + positive).round(seed % 3)
    assert area_under_roc(scores, positive) == pytest.approx(roc_auc_score(positive, scores))
