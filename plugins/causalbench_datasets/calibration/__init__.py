"""Generators for checking p-values, and for developing methods away from the public benchmarks."""

import causalbench as cb
from causalbench_datasets.calibration.common_driver import CommonDriver
from causalbench_datasets.calibration.development import Development
from causalbench_datasets.calibration.independent import IndependentSeries
from causalbench_datasets.calibration.messy import MessySystem
from causalbench_datasets.calibration.sparse_system import SparseSystem


@cb.hookimpl
def causalbench_datasets() -> list[type[cb.SeriesDataset]]:
    return [CommonDriver, Development, IndependentSeries, MessySystem, SparseSystem]
