"""How each recording's files become a table, with a column `time` if it has dates and `trial` if it has several.

A recipe has its recording's name, and takes the files in the order of sources.toml.
"""

import io
import tarfile
from typing import Any

import numpy as np
import pandas as pd
from rdata import conversion, read_rda

MOST_ROWS = 5000
"""Longer recordings keep their start, so that slow methods finish."""

# The recipes need only the numbers inside objects of these classes.
_PLAIN_R_CLASSES = (
    *("ts", "Date", "POSIXct", "interval", "vctrs_list_of"),
    *("ExpressionSet", "AnnotatedDataFrame", "MIAME", "Versions"),
)


def _r_object(file: io.BytesIO) -> Any:
    classes: dict[Any, Any] = dict(conversion.DEFAULT_CLASS_MAP)
    classes |= dict.fromkeys(_PLAIN_R_CLASSES, lambda value, attributes: value)
    classes |= dict.fromkeys(["tbl_ts", "tbl_df"], conversion.dataframe_constructor)
    (only,) = read_rda(file, constructor_dict=classes, default_encoding="ascii").values()
    return only


def _fields(file: io.BytesIO, **options: Any) -> pd.DataFrame:
    """Fields between spaces, numbered from 1 as their publishers do."""
    return pd.read_csv(file, sep=r"\s+", header=None, **options).rename(columns=lambda place: place + 1)


def _take(table: pd.DataFrame, times: Any = None, /, **columns: str | int) -> pd.DataFrame:
    """These columns under new names."""
    taken = pd.DataFrame({name: table[column].to_numpy(float, na_value=np.nan) for name, column in columns.items()})
    if times is not None:
        taken.insert(0, "time", np.asarray(times))
    return taken.head(MOST_ROWS)


def alarms_18v_wireless(archive: io.BytesIO) -> pd.DataFrame:
    """Each type's alarms in each hour from the first, over all devices."""
    with tarfile.open(fileobj=archive) as members:
        alarms = pd.read_csv(members.extractfile("18V_55N_Wireless/Alarm.csv"))
    hours = (alarms["start_timestamp"] - alarms["start_timestamp"].min()) // 3600
    counts = alarms.groupby([hours, "alarm_id"]).size().unstack(fill_value=0)
    return counts.reindex(range(MOST_ROWS), fill_value=0).add_prefix("alarm_")


def bike_rentals(file: io.BytesIO) -> pd.DataFrame:
    """Hours that the source lacks stay empty. The weather runs from 1, clear, to 4, heavy rain or snow."""
    rentals = _r_object(file)
    rentals.index = (24 * (rentals["day"] - 1) + rentals["hr"].astype(int)).astype(int)
    return _take(
        rentals.assign(weather=rentals["weathersit"].cat.codes + 1).reindex(range(MOST_ROWS)),
        pd.date_range("2011-01-01", periods=MOST_ROWS, freq="h"),
        working_day="workingday",
        weather="weather",
        temperature="temp",
        humidity="hum",
        wind="windspeed",
        casual="casual",
        registered="registered",
    )


def chicago_mortality(file: io.BytesIO) -> pd.DataFrame:
    """The file only counts days. The study that it comes from begins with 1987."""
    city = _r_object(file)
    days = pd.date_range("1987-01-01", periods=len(city))
    return _take(city, days, deaths="death", pm10="pm10median", ozone="o3median", so2="so2median", temperature="tmpd")


def covid_italy(file: io.BytesIO) -> pd.DataFrame:
    """Tests and deaths are published as running totals."""
    reports = pd.read_csv(file)
    days = pd.to_datetime(reports["data"]).dt.normalize()
    return _take(
        reports.assign(weekend=days.dt.day_of_week >= 5, **reports[["tamponi", "deceduti"]].diff()),
        days,
        weekend="weekend",
        tests="tamponi",
        new_cases="nuovi_positivi",
        in_ward="ricoverati_con_sintomi",
        in_intensive_care="terapia_intensiva",
        deaths="deceduti",
    )


def daisy_glass_furnace(file: io.BytesIO) -> pd.DataFrame:
    sensors = {f"temperature_{number}": 4 + number for number in range(1, 7)}
    return _take(_fields(file), heating_1=2, cooling=3, heating_2=4, **sensors)


def daisy_heating_plate(file: io.BytesIO) -> pd.DataFrame:
    return _take(_fields(file), lamp_voltage=2, plate_temperature=3)


def daisy_winding(file: io.BytesIO) -> pd.DataFrame:
    speeds = {f"speed_{reel}": reel for reel in (1, 2, 3)}
    return _take(_fields(file), **speeds, current_setpoint_1=4, current_setpoint_3=5, tension_1=6, tension_3=7)


def flux_tower_tharandt(file: io.BytesIO) -> pd.DataFrame:
    tower = _r_object(file)
    return _take(
        tower,
        pd.date_range("2014-06-01", periods=len(tower), freq="30min"),
        light="PPFD",
        air_temperature="Tair",
        vapour_deficit="VPD",
        wind="wind",
        sensible_heat="H",
        latent_heat="LE",
        ground_heat="G",
        co2_flux="NEE",
    )


def gas_furnace(file: io.BytesIO) -> pd.DataFrame:
    return _take(pd.read_csv(file), gas_rate="InputGasRate", co2="CO2")


def groundwater_three_wells(*files: io.BytesIO) -> pd.DataFrame:
    """From the first day on which all three wells have a record."""
    days = pd.date_range("2002-05-01", periods=MOST_ROWS)
    columns = {"rain": "rr [mm/d]", "evaporation": "et [mm/d]", "head": "head_full [m]"}
    wells = [
        _take(pd.read_csv(file, index_col=0, parse_dates=True).reindex(days), **columns).add_suffix(f"_{country}")
        for country, file in zip(("nl", "de", "us"), files, strict=True)
    ]
    return pd.concat([pd.DataFrame({"time": days}), *wells], axis=1)


def indoor_outdoor_temperature(file: io.BytesIO) -> pd.DataFrame:
    house = _fields(file, skiprows=1)
    return _take(
        house,
        pd.to_datetime(house[1] + " " + house[2], format="%d/%m/%Y %H:%M"),
        dining_temperature=3,
        bedroom_temperature=4,
        dining_humidity=8,
        wind=14,
        irradiance=18,
        outdoor_temperature=22,
        outdoor_humidity=23,
    )


def irma_yeast(*files: io.BytesIO) -> pd.DataFrame:
    """Trial 1 switches the network on, and trial 2 off."""
    genes = [_r_object(file).assayData["exprs"].to_pandas() for file in files]
    trials = [one.rename(index=lambda gene: gene.strip().lower()).T for one in genes]
    return pd.concat(trials, keys=[1, 2], names=["trial"]).reset_index("trial")


def lake_shasta(file: io.BytesIO) -> pd.DataFrame:
    weather = {"temperature": "Temp", "dew_point": "DewPt", "cloud_cover": "CldCvr", "wind": "WndSpd"}
    return _take(_r_object(file), **weather, precipitation="Precip", inflow="Inflow")


def office_occupancy(file: io.BytesIO) -> pd.DataFrame:
    """Every fifth minute, since a room's air takes tens of minutes to change."""
    room = pd.read_csv(file).iloc[::5]
    columns = {name.lower(): name for name in ("Occupancy", "Light", "Temperature", "Humidity", "CO2")}
    return _take(room, pd.to_datetime(room["date"]).dt.round("min"), **columns)


def quadrotor_flight(file: io.BytesIO) -> pd.DataFrame:
    return _take(
        pd.read_csv(file),
        target_x="x_r",
        target_y="y_r",
        **{f"motor_{number}": f"m{number}_erpm" for number in range(1, 5)},
        roll_rate="wx",
        pitch_rate="wy",
        roll="roll",
        pitch="pitch",
        velocity_x="vx",
        velocity_y="vy",
        position_x="x",
        position_y="y",
    )


def severn_gauges(file: io.BytesIO) -> pd.DataFrame:
    """Discharge in mm a day. All gauges have the same days."""
    basins = _r_object(file)["BasinsObs"]
    gauges = {"buildwas": 54095, "bewdley": 54001, "teme": 54029, "saxons_lode": 54032}
    gauges |= {"avon": 54002, "haw_bridge": 54057}
    flows = pd.DataFrame({int(gauge): basin.set_index("DatesR")["discharge_spec"] for gauge, basin in basins.items()})
    return _take(flows, pd.to_datetime(flows.index, unit="s"), **gauges)


def soi_recruitment(index: io.BytesIO, fish: io.BytesIO) -> pd.DataFrame:
    table = pd.DataFrame({"soi": _r_object(index), "rec": _r_object(fish)})
    return _take(table, pd.date_range("1950-01-01", periods=len(table), freq="MS"), soi="soi", recruitment="rec")


def solar_wind(file: io.BytesIO) -> pd.DataFrame:
    """The first three fields are the year, its day and the hour. Each field marks a gap with nines of its own."""
    gaps = {16: 999.9, 17: 999.9, 24: 999.9, 25: 9999, 41: 99999, 42: 9999}
    omni = _fields(file, nrows=MOST_ROWS).replace(gaps, np.nan)
    times = pd.to_datetime(omni[1].astype(str), format="%Y") + pd.to_timedelta(24 * (omni[2] - 1) + omni[3], unit="h")
    return _take(omni, times, imf_by=16, imf_bz=17, density=24, speed=25, dst=41, ae=42)


def veilleux_predator_prey(file: io.BytesIO) -> pd.DataFrame:
    """Two separate cultures side by side, for the 32 days that the shorter one ran."""
    text, cultures = file.read().decode("ascii"), []
    for suffix, figure in {"_a": "Figure 11a", "_b": "Figure 12a"}.items():
        block = _fields(io.BytesIO(text.partition(figure)[2].encode()), skiprows=2, nrows=65)
        cultures.append(_take(block, prey=2, predator=3).add_suffix(suffix))
    return pd.concat(cultures, axis=1)


def victoria_electricity(file: io.BytesIO) -> pd.DataFrame:
    """Every second half hour, so that the rows reach from summer into winter. Times are in UTC."""
    grid = _r_object(file).iloc[::2]
    times = pd.to_datetime(grid["Time"], unit="s")
    return _take(grid, times, demand="Demand", temperature="Temperature", holiday="Holiday")
