"""Files in the forms in which offices, weather services, loggers and diary apps give them out."""

import numpy as np
import pandas as pd
import pytest

RANDOM = np.random.default_rng(0)
X, Y = XY = RANDOM.normal(20, 2, size=(2, 72)).round(2)
COUNTRY, PERIOD = np.divmod(np.arange(72), 24)
YEAR, GEO = 1990 + PERIOD, np.array(["Austria", "Belgium", "Côte d'Ivoire"])[COUNTRY]
ISO = np.array(["AUT", "BEL", "CIV"])[COUNTRY]
HOURS = pd.date_range("2020-12-30", periods=72, freq="h")
MONTHS = pd.date_range("2001-01-01", periods=72, freq="MS")
FLAGS = RANDOM.choice(["A", "E", "P"], 72)


def csv(columns, **options):
    return pd.DataFrame(columns).to_csv(**{"index": False, "lineterminator": "\n"} | options)


def long(columns, order=None, **options):
    """A tuple has a column's cells for x, and those for y."""
    halves = [{name: one[half] if type(one) is tuple else one for name, one in columns.items()} for half in (0, 1)]
    whole = pd.concat(map(pd.DataFrame, halves))
    return csv(whole.sort_values(order, kind="stable") if order else whole, **options)


def across(labels, periods, cells=lambda value: [value], after=(), **options):
    """A row for each country and indicator."""
    rows = [
        [one[half] if type(one) is tuple else one if np.isscalar(one) else one[24 * country] for one in labels.values()]
        + [cell for value in XY[half, country == COUNTRY] for cell in cells(value)]
        + [2010 + half] * len(after)
        for country in range(3)
        for half in (0, 1)
    ]
    return csv(pd.DataFrame(rows, columns=[*labels, *periods, *after]), **options)


PANELS = {
    "Eurostat SDMX": long(
        {"DATAFLOW": "ESTAT:A(1.0)", "LAST UPDATE": "21/03/24 23:00:00", "freq": "A", "unit": ("PC", "EUR")}
        | {"na_item": ("x", "y"), "geo": ISO, "TIME_PERIOD": YEAR, "OBS_VALUE": (X, Y), "OBS_FLAG": FLAGS}
    ),
    "Eurostat by time": long(
        {"TIME": [f"{2000 + one // 12}M{1 + one % 12:02}" for one in PERIOD], "GEO": GEO, "INDIC": ("x", "y")}
        | {"Value": (X, Y), "Flag and Footnotes": ""},
        order=["TIME", "GEO"],
    ),
    "OECD explorer": long(
        {"STRUCTURE": "DATAFLOW", "geo": ISO, "Reference area": GEO, "MEASURE": ("B1", "P3"), "Measure": ("x", "y")}
        | {"TIME_PERIOD": [f"{2000 + one // 4}-Q{1 + one % 4}" for one in PERIOD], "Time period": ""}
        | {"OBS_VALUE": (X, Y), "Observation value": "", "OBS_STATUS": FLAGS, "UNIT_MULT": (0, 6), "DECIMALS": 2},
        order="OBS_VALUE",
    ),
    "OECD data": long(
        {"geo": ISO, "INDICATOR": "GDP", "SUBJECT": ("x", "y"), "FREQUENCY": "A", "TIME": YEAR, "Value": (X, Y)}
    ),
    "FAO long": long(
        {"Domain": "Crops", "Area Code (M49)": COUNTRY, "geo": GEO, "Element Code": (5312, 5510), "Element": ("x", "y")}
        | {"Year Code": YEAR, "Year": YEAR, "Unit": ("ha", "t"), "Value": (X, Y), "Flag": FLAGS},
        order=["geo", "Year"],
    ),
    "FAO wide": across(
        {"Area Code": COUNTRY, "geo": GEO, "Item Code (CPC)": ("'0111", "'0112"), "Item": ("x", "y"), "Unit": "t"},
        [f"Y{year}{kind}" for year in YEAR[:24] for kind in ("", "F", "N")],
        lambda value: [value, "A", ""],
    ).encode("cp1252"),
    "IMF outlook": (
        across(
            {"WEO Country Code": COUNTRY, "WEO Subject Code": ("NGDP", "PCPI"), "geo": GEO}
            | {"Subject Descriptor": ("x", "y"), "Units": ("Percent", "Index"), "Series-specific Notes": GEO + "."},
            YEAR[:24],
            after=["Estimates Start After"],
            sep="\t",
        )
        + "\nInternational Monetary Fund, World Economic Outlook Database, April 2024\n"
    ).encode("utf-16"),
    "IMF months": across({"geo": GEO, "item": ("x", "y")}, [f"{2000 + n // 12}M{1 + n % 12}" for n in range(24)]),
    "quarters": across({"geo": GEO, "item": ("x", "y")}, [f"Q{1 + n % 4} {2000 + n // 4}" for n in range(24)]),
    "provisional years": across(
        {"geo": GEO, "item": ("x", "y")}, [*YEAR[:23], "2013 (p)"], lambda value: [f"{value} (e)"], sep=";"
    ),
    "fiscal years": across({"geo": GEO, "item": ("x", "y")}, [f"{one}-{(one + 1) % 100:02}" for one in YEAR[:24]]),
    **{
        periods[1]: across({"geo": GEO, "item": ("x", "y")}, periods)
        for periods in (
            [f"{2000 + n // 2}-S{1 + n % 2}" for n in range(24)],
            [f"{2000 + n // 4}K{1 + n % 4}" for n in range(24)],
            [f"{1 + n % 4}Q{2000 + n // 4}" for n in range(24)],
            [f"2020M01D{1 + n:02}" for n in range(24)],
            [*MONTHS[:24].strftime("%Y%m")],
        )
    },
    "years above quarters": f"geo,item,{',,,,'.join(map(str, range(2000, 2006)))},,,\n,{',Q1,Q2,Q3,Q4' * 6}\n"
    + across({"geo": GEO, "item": ("x", "y")}, YEAR[:24], header=False),
    "each unit named once, and footnotes": across({"geo": (GEO[0], ""), "item": ("x", "y")}, YEAR[:24])
    .replace("Austria", "{}")
    .format(*GEO[::24])
    + "".join(f"\n{number},A remark" for number in range(1, 9)),
    "a column for each variable and year": csv(
        {"geo": GEO[::24], "BASE1990": 5}
        | {f"{name}_{year}": own[year == YEAR] for name, own in zip("xy", XY, strict=True) for year in YEAR[:24]}
    ),
    "CBS, with flags": long(
        {"geo": GEO, "Measure": ("x", "y"), "Perioden": [f"{year}JJ00" for year in YEAR]}
        | {"Value": ([f"{one} p" for one in X], Y)}
    ),
    "Our World in Data": csv({"geo": GEO, "Code": ISO, "Year": YEAR, "x": X, "y": Y}),
}


@pytest.mark.parametrize("form", PANELS)
def test_panels(read, form):
    found = read(PANELS[form], trial="geo")
    assert (sorted(found.names), found.lengths) == (["x", "y"], [24] * 3)
    np.testing.assert_allclose(found.values[:, np.argsort(found.names)], XY.T)


def test_a_eurostat_workbook(read, tmp_path):
    rows = [["Data extracted on 01/02/2024 10:00:00 from [ESTAT]"], ["Dataset: ", "GDP"], ["Unit", "", "Euro"], []]
    rows += [["TIME", *(cell for year in YEAR[:24] for cell in (str(year), None))], ["GEO (Labels)"]]
    rows += [[GEO[24 * one], *(cell for value in X[one == COUNTRY] for cell in (value, "p"))] for one in range(3)]
    rows += [[], ["Special value"], [":", "not available"], ["Available flags:"], ["p", "provisional"]]
    rows[6][1] = ":"
    pd.DataFrame(dict(enumerate(map(pd.Series, rows)))).T.to_excel(tmp_path / "a.xlsx", header=False, index=False)
    found = read(tmp_path / "a.xlsx")
    assert found.names == list(GEO[::24])
    np.testing.assert_allclose(found.values.T.ravel(), np.r_[np.nan, X[1:]])


def ons(periods, **columns):
    return csv({"when": periods} | columns, header=False, quoting=1)


SERIES = {
    "ONS": '"Title","Jobs, all","Pay"\n"CDID","x","y"\n"PreUnit","","£"\n"Unit","%",""\n'
    '"Release Date","10-05-2024","10-05-2024"\n"Next release","28 June 2024","28 June 2024"\n"Important Notes",,\n'
    + ons(range(2001, 2007), x=X[:6], y=Y[:6])
    + ons([f"{2001 + one // 4} Q{1 + one % 4}" for one in range(24)], x=X[:24], y=Y[:24])
    + ons(MONTHS.strftime("%Y %b").str.upper(), x=X, y=Y),
    "FRED": csv({"observation_date": MONTHS, "x": X, "y": Y}),
    "FRED-MD": "sasdate,x,y\nTransform:,5,2\n"
    + csv({"t": [f"{one.month}/1/{one.year}" for one in MONTHS], "x": X, "y": Y}, header=False)
    + ",,\n",
    "BLS": long(
        {"Series ID": ("x", "y"), "Year": MONTHS.year, "Period": MONTHS.strftime("M%m")}
        | {"Label": MONTHS.strftime("%Y %b"), "Value": (X, Y)}
    ),
    "StatCan": long(
        {"REF_DATE": MONTHS.strftime("%Y-%m"), "GEO": "Canada", "Estimates": ("x", "y"), "UOM": "Dollars"}
        | {"VECTOR": ("v1", "v2"), "COORDINATE": (1.1, 1.2), "VALUE": (X, Y), "STATUS": "", "DECIMALS": 1},
        order="REF_DATE",
    ),
    "NOAA buoy": "#YY  MM DD hh mm x y\n#yr  mo dy hr mn m/s hPa\n"
    + "".join(f"{hour:%Y %m %d %H} 50 {x} {y}\n" for hour, x, y in zip(HOURS, X, Y, strict=True)),
    "NOAA station": long(
        {"ID": "USW00094728", "DATE": pd.date_range("2020-02-01", periods=72).strftime("%Y%m%d")}
        | {"ELEMENT": ("x", "y"), "DATA_VALUE": (X, Y), "M_FLAG": "", "S_FLAG": FLAGS, "OBS_TIME": 2400},
        order="DATE",
    ),
    "NASA POWER": "-BEGIN HEADER-\nLocation: Latitude  52.1   Longitude 5.2\nx  Temperature (C)\n-END HEADER-\n"
    + csv({"YEAR": HOURS.year, "MO": HOURS.month, "DY": HOURS.day, "HR": HOURS.hour, "x": X, "y": Y}),
    "DWD": csv({"MESS_DATUM": HOURS.strftime("%Y%m%d%H"), "  x": X, "  y": Y, "eor": "eor"}, sep=";"),
    "EPA": long(
        {"State Code": "06", "Parameter Code": (44201, 42602), "POC": 1, "Parameter Name": ("x", "y")}
        | {"Date Local": HOURS.date, "Time Local": HOURS.strftime("%H:%M"), "Date GMT": HOURS.shift(8).date}
        | {"Time GMT": HOURS.shift(8).strftime("%H:%M"), "Sample Measurement": (X, Y), "MDL": (0.005, 0.1)}
        | {"Units of Measure": ("ppm", "ppb"), "Uncertainty": X / 9, "Date of Last Change": "2021-06-01"}
    ),
    "UK-AIR": "Hourly data\n,,Camden,,,,,\nDate,time,x,status,unit,y,status,unit\n"
    + "".join(
        f"{hour:%d-%m-%Y},{hour.hour + 1:02}:00,{x},R,ugm-3,{y},R,ugm-3\n"
        for hour, x, y in zip(HOURS, X, Y, strict=True)
    ),
    "intervals": csv(
        {"Date": HOURS.strftime("%d.%m.%Y"), "Hours": [f"{hour:02} - {hour + 1:02}" for hour in HOURS.hour]}
        | {"x": X, "y": Y},
        sep=";",
        decimal=",",
    ),
    "dotted clock": csv({"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M.%S"), "x": X, "y": Y}),
    "Campbell": '"TOA5","Site","CR1000","4711","Std.32","CPU:a.CR1","1","Hourly"\n"TIMESTAMP","RECORD","x","y"\n'
    '"TS","RN","degC","%"\n"","","Avg","Smp"\n'
    + csv({"t": HOURS, "n": np.r_[90:130, 0:32], "x": X, "y": Y}, header=False),
}


@pytest.mark.parametrize("form", SERIES)
def test_series(read, form):
    found = read(SERIES[form])
    assert (found.names, found.lengths) == (["x", "y"], [72])
    assert found.calendar.seconds is not None
    np.testing.assert_allclose(found.values, XY.T)


MOMENTS = tuple(HOURS + pd.to_timedelta(late + RANDOM.uniform(0, 200, 72), "s").round("ms") for late in (60, 900))
STAMPS = tuple(one.strftime("%Y-%m-%dT%H:%M:%S.%fZ") for one in MOMENTS)
UNIX = tuple(one.as_unit("ms").astype(int) for one in MOMENTS)
LOGS = {
    "Home Assistant": long({"entity_id": ("x", "y"), "state": (X, Y), "last_changed": STAMPS})
    + "".join(
        f"weather.home,{sky},{stamp}\n" for sky, stamp in zip(["rainy", "sunny"] * 9, STAMPS[0][::4], strict=True)
    ),
    "Home Assistant's database": long(
        {"state_id": (range(0, 144, 2), range(1, 144, 2)), "entity_id": ("x", "y"), "state": (X, Y)}
        | {"last_updated_ts": tuple(one / 1000 for one in UNIX)},
        order="state_id",
    ),
    "InfluxDB": "#group,false,false,true,false,false,true,true\n#datatype,string,long,dateTime,dateTime,double,string,"
    "string\n#default,_result,,,,,,\n"
    + long(
        {"": "", "result": "", "table": (0, 1), "_start": "2020-12-30T00:00:00Z", "_time": STAMPS, "_value": (X, Y)}
        | {"_field": ("x", "y"), "_measurement": "home"}
    ),
    "historian": long(
        {"TagName": ("x", "y"), "DateTime": tuple(one.strftime("%d.%m.%Y %H:%M:%S") for one in MOMENTS)}
        | {"Value": (X, Y), "Quality": np.where(FLAGS == "A", 192, 216)},
        order="DateTime",
        sep=";",
        decimal=",",
    ),
    "broker": long({"ts": UNIX, "topic": ("x", "y"), "payload": (X, Y), "qos": 0}, order="ts"),
    "names and signal strength": long(
        {"time": STAMPS, "name": ("x", "y"), "value": (X, Y), "rssi": (-X - 50, -Y - 50), "unit": ("°C", "%")}, "time"
    ),
    "date beside time": long(
        {"Date": HOURS.date, "Time": tuple(one.strftime("%H:%M:%S") for one in MOMENTS), "Sensor": ("x", "y")}
        | {"Reading": ([f"{one} °C" for one in X], Y)},
        order=["Date", "Time"],
    ),
    "numbers beside the value": long(
        {"Zeit": STAMPS, "Fühler": ("x", "y"), "Messwert": (X, Y), "Status": 1 * (FLAGS == "A")}, "Zeit", sep=";"
    ),
    "a column for each sensor": csv(
        pd.concat([pd.DataFrame({"Time": UNIX[0], "x": X}), pd.DataFrame({"Time": UNIX[1], "y": Y})]), na_rep="null"
    ),
    "no header": long({"time": STAMPS, "name": ("x", "y"), "value": (X, Y)}, "time", header=False),
}


@pytest.mark.parametrize("form", LOGS)
def test_logs(read, form):
    found = read(LOGS[form])
    assert (found.names, found.calendar.step_seconds) == (["x", "y"], 3600)
    np.testing.assert_allclose(found.values, XY.T)


def test_a_log_of_devices_that_each_measure_several_things(read):
    rooms = [{"time": STAMPS, "device": room, "property": ("x", "y"), "value": (X, Y)} for room in ("hall", "loft")]
    found = read(long(rooms[0]) + long(rooms[1], header=False))
    assert found.names == ["hall x", "hall y", "loft x", "loft y"]
    found = read(long({"time": STAMPS, "room": ("hall", "loft"), "x": (X, -X), "y": (Y, -Y)}, "time"))
    assert found.names == ["hall x", "hall y", "loft x", "loft y"]
    np.testing.assert_allclose(found.values, np.hstack([XY.T, -XY.T]))


def test_remarks_and_channels_that_are_numbered_like_years_leave_a_table_as_it_is(read):
    uneven = HOURS + pd.to_timedelta(RANDOM.uniform(0, 1000, 72), "s")
    assert read(csv({"time": uneven, "x": X, "y": Y, "quality": FLAGS})).names == ["x", "y"]
    channels = {f"ch{2001 + number}": X + number for number in range(6)}
    assert read(csv({"time": HOURS} | channels)).names == [*channels]


ONSETS = tuple(np.sort(RANDOM.uniform(0, 500, 72)).round(3) for _ in "xy")
EVENTS = {
    "BIDS": long({"onset": ONSETS, "duration": 0.5, "trial_type": ("x", "y"), "response_time": X}, "onset", sep="\t"),
    "intervals": long({"start": ONSETS, "end": tuple(one + X for one in ONSETS), "label": ("x", "y")}, "start"),
    "levels": long({"time": ONSETS, "level": FLAGS, "source": ("x", "y"), "value": 1}, "time"),
    "spikes by neuron": long({"neuron": ("x", "y"), "spike_time": ONSETS}),
    "alarms": long(
        {"Raised": tuple(HOURS[0] + pd.to_timedelta(one, "min") for one in ONSETS), "Severity": FLAGS}
        | {"Alarm": ("x", "y"), "Operator": GEO},
        order="Raised",
    ),
}


@pytest.mark.parametrize("form", EVENTS)
def test_events(read, form):
    found = read(EVENTS[form])
    assert (sorted(found.names), found.values.sum(axis=0).tolist()) == (["x", "y"], [72, 72])


DAY, BEEP = np.divmod(PERIOD, 6)
SENT = HOURS[0] + pd.to_timedelta(30 * COUNTRY + DAY, "D") + pd.to_timedelta(9 + 2 * BEEP + X / 25, "h").round("s")
DIARIES = {
    "numbered": {"dayno": DAY + 1, "beepno": BEEP + 1, "obs": PERIOD + 1, "resptime_s": SENT.strftime("%H:%M:%S")},
    "app": {
        "Day Number": DAY + 1,
        "Notification No": BEEP + 1,
        "scheduled": SENT,
        "answered": SENT.where(FLAGS != "A"),
    },
    "dates": {"Date": SENT.strftime("%d/%m/%Y"), "Prompt": BEEP + 1, "Time": SENT.strftime("%H:%M")},
    "labelled": {"day": [f"Day {one + 1}" for one in DAY], "survey": [f"EMA{one + 1}" for one in BEEP]},
}


@pytest.mark.parametrize("form", DIARIES)
def test_diaries(read, form):
    found = read(csv({"id": ISO} | DIARIES[form] | {"x": X, "y": Y}), trial="id")
    assert (found.names, found.lengths) == (["x", "y"], [6] * 12)
    np.testing.assert_allclose(found.values, XY.T)
