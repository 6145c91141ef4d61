"""Time series: generators, and public recordings that are downloaded on first use."""

import causalbench as cb
from causalbench_datasets.series.causalrivers_flood import CausalRiversFlood
from causalbench_datasets.series.causaltime_medical import CausalTimeMedical
from causalbench_datasets.series.chain import Chain
from causalbench_datasets.series.ciln_synthetic import CilnSynthetic
from causalbench_datasets.series.danube import Danube
from causalbench_datasets.series.dream3 import Dream3
from causalbench_datasets.series.files import Files
from causalbench_datasets.series.finance import Finance
from causalbench_datasets.series.it_monitoring import ItMonitoring
from causalbench_datasets.series.lorenz96 import Lorenz96
from causalbench_datasets.series.netsim import Netsim
from causalbench_datasets.series.rat_eeg import RatEeg
from causalbench_datasets.series.recordings.dataset import Recordings
from causalbench_datasets.series.river_discharge import RiverDischarge
from causalbench_datasets.series.sleep_apnea import SleepApnea
from causalbench_datasets.series.spliced import Spliced
from causalbench_datasets.series.var import VectorAutoregression


@cb.hookimpl
def causalbench_datasets() -> list[type[cb.SeriesDataset]]:
    return [
        CausalRiversFlood,
        CausalTimeMedical,
        Chain,
        CilnSynthetic,
        Danube,
        Dream3,
        Files,
        Finance,
        ItMonitoring,
        Lorenz96,
        Netsim,
        RatEeg,
        Recordings,
        RiverDischarge,
        SleepApnea,
        Spliced,
        VectorAutoregression,
    ]
