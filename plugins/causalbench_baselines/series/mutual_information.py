import numpy as np

import causalbench as cb
from causalbench_baselines.series.lagged import ByTargets
from causalbench_baselines.series.neighbours import ByNeighbours, jittered_windows

UNIT_SEARCHES = 3e6


class MutualInformation(ByNeighbours, ByTargets):
    """Mutual information between a source's past and a target, by nearest neighbours.

    score[j, i] = I(past of j; present of i) = ψ(k) + ψ(n) - mean of ψ(n_past + 1) + ψ(n_present + 1), in nats

    This is Kraskov's first estimator. Ties are broken by seeded jitter. An estimate near zero may be negative, and is
    not clamped.

    Assumes stationary series. It conditions on nothing, so indirect paths and common causes score like edges;
    `transfer-entropy` is the conditioned form. No p-values.
    """

    name = "mutual-information"
    citation = "Kraskov, Stögbauer and Grassberger, Estimating mutual information, Physical Review E 69, 2004"
    requires = ("numba", "scipy.spatial", "scipy.special")
    grouped = True
    search_space = {"lags": (1, 2, 3, 5), "neighbours": (3, 10, 30)}

    def targets_per_unit(self, series: cb.Series) -> float:
        return UNIT_SEARCHES / (series.n_variables * series.count_windows(self.options.lags))

    def work(self, series: cb.Series, unit: cb.Unit, context: cb.Context) -> dict[str, np.ndarray]:
        from scipy.special import digamma

        from causalbench_baselines.series.neighbour_tree import Tree

        past, present = jittered_windows(series, self.options.lags, unit.inputs["seed"])
        neighbours = self.options.neighbours
        targets = {target: Tree(present[target]) for target in range(*unit.inputs["targets"])}
        scores = np.zeros((series.n_variables, len(targets)))
        for source, history in enumerate(past):
            source_tree = Tree(history)
            for column, (target, target_tree) in enumerate(targets.items()):
                if target != source:
                    radii = Tree(history, present[target]).reach(neighbours)
                    crowding = digamma(source_tree.count(radii)) + digamma(target_tree.count(radii))
                    scores[source, column] = digamma(neighbours) + digamma(len(radii)) - crowding.mean()
        return {"scores": scores}
