import numpy as np
import pandas as pd
import pytest

import causalbench as cb

VALUES = np.random.default_rng(0).normal(20, 1, size=(3, 2, 12)).round(2)
"""By country, indicator and period."""
YEARS = range(1990, 2002)
MONTHS = pd.date_range("2020-01-01", periods=12, freq="MS")


def published(labels, periods, cell=str, absent="", separator=",", end=""):
    """The fourth period of the first row is absent."""
    lines = [[*labels[0], *map(str, periods)]]
    for country, indicator in np.ndindex(3, 2):
        names = [form.format(c="ABC"[country], i="xy"[indicator], n=indicator) for form in labels[1]]
        lines.append([*names, *map(cell, VALUES[country, indicator])])
    lines[1][len(labels[1]) + 3] = absent
    return "".join(separator.join(line) + end + "\n" for line in lines)


PLAIN = ["geo", "item"], ["{c}", "{i}"]
CODED = ["geo", "Country Code", "Series Name", "Series Code"], ["{c}", "{c}{c}", "{i}", "XX.{i}"]
PUBLISHED = {
    "under notes": f'"Data Source","Bank",\n\n"Last Updated","2024-06-28",\n\n{published(CODED, YEARS, end=",")}',
    "above notes": published(CODED, [f"{year} [YR{year}]" for year in YEARS], absent="..")
    + f"{',' * 15}\nData from database: Indicators{',' * 15}\n",
    "packed labels and flags": published(
        (["freq,item,geo\\TIME_PERIOD"], ["A,{i},{c}"]), [f"{year} " for year in YEARS], "{} p".format, ": c", "\t"
    ),
    "decimal commas": published(PLAIN, YEARS, lambda value: f"{value}*".replace(".", ","), "x", ";"),
    "months": published(PLAIN, MONTHS.strftime("%YM%m"), absent="(D)"),
    "dates": published(PLAIN, [f"1/{day}/20" for day in range(10, 22)]),
}


@pytest.mark.parametrize("form", [*PUBLISHED, "xlsx"])
def test_periods_as_columns(read, tmp_path, form):
    if form == "xlsx":
        rows = [line.split(",") for line in published(PLAIN, YEARS, absent=":").splitlines()]
        cells = [[float(cell) if cell[0].isdigit() else cell for cell in row] for row in rows]
        pd.DataFrame(cells).to_excel(tmp_path / "a.xlsx", header=False, index=False, startrow=2)
    found = read(PUBLISHED.get(form, tmp_path / "a.xlsx"), trial="geo")
    expected = VALUES.transpose(0, 2, 1).reshape(-1, 2).copy()
    expected[3, 0] = np.nan
    assert (found.names, found.lengths) == (["x", "y"], [12] * 3)
    np.testing.assert_allclose(found.values, expected)


def test_without_trials_each_row_of_periods_is_a_variable(read):
    assert read(PUBLISHED["months"]).names == ["A x", "A y", "B x", "B y", "C x", "C y"]
    with pytest.raises(cb.InputError, match="did you mean 'geo'"):
        read(PUBLISHED["months"], trial="geos")


def test_measurements_that_look_like_years_are_no_header(read):
    rows = np.random.default_rng(0).integers(1900, 2000, (40, 6))
    rows[1].sort()
    assert read(pd.DataFrame(rows).assign(site="north").to_csv(index=False, header=list("abcdefg"))).lengths == [40]


@pytest.fixture
def log(values):
    """Three sensors that report each five minutes, each at its own moments, some of them around the full minute."""
    jitter = np.random.default_rng(0).uniform(-15, 15, (3, 40))
    seconds = (300 * np.arange(40) + [[0], [40], [90]] + jitter).ravel()
    times = pd.Timestamp("2024-02-05") + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"entity_id": np.repeat(list("abc"), 40), "state": values.T.ravel(), "last_changed": times})


@pytest.mark.parametrize(
    ("names", "order"),
    [(["entity_id", "state", "last_changed"], "entity_id"), (["name", "level", "time"], "last_changed")],
)
def test_sensors_with_their_own_moments(read, log, values, names, order):
    log["state"] = log["state"].astype(object).mask(log.index == 5, "unavailable")
    found = read(log.drop(range(50, 53)).sort_values(order).set_axis(names, axis=1).to_csv(index=False))
    values[5, 0] = values[10:13, 1] = np.nan
    np.testing.assert_allclose(found.values, values)
    assert found.warnings.endswith("the last reading of 'a', 'b', 'c' in each step of 300 s; --step changes it")


def test_a_switch_keeps_its_state_and_the_step_can_be_chosen(read, log, values):
    changes = log[:40:4].assign(entity_id="door", state=["on", "off"] * 5)
    text = pd.concat([changes, log]).to_csv(index=False)
    assert read(text).values[:, 0].tolist() == ([1] * 4 + [0] * 4) * 5
    assert read(text, step="10min").calendar.step_seconds == 600
    with pytest.raises(cb.InputError, match="--step takes a positive number"):
        read(text, step="often")


def test_a_column_of_remarks_makes_no_log(read, values):
    table = pd.DataFrame({"time": range(40), "value": values[:, 0], "flag": np.where(values[:, 2] > 0, "A", "P")})
    assert read(table).names == ["value"]
    with pytest.raises(cb.InputError, match="--step is for a log"):
        read(table.drop(columns="flag"), step="2")


@pytest.mark.parametrize("form", ["dates", "numbered"])
def test_a_list_of_events_is_counted_in_steps(form):
    rng = np.random.default_rng(0)
    valve, fan = rng.uniform(0, 1000, (2, 150))
    times = np.r_[valve, fan, valve + rng.normal(3, 0.2, 150)].round(3)
    events = pd.DataFrame({"time": times, "channel": np.repeat(["1", "2", "3"], 150)}).sort_values("time")
    if form != "numbered":
        events["channel"] = "kind " + events["channel"]
    if form == "dates":
        events = events.assign(
            time=pd.to_datetime(events["time"], unit="s"), id=range(450), duration=rng.uniform(size=450)
        )
        events = events.rename(columns={"channel": "event"})
    with pytest.warns(UserWarning, match="the number of events of .* in each step of 1\\b"):
        edges = cb.discover(events, "granger", lags=4, adjust="none", workers=0).edges().iloc[0]
    assert (edges["cause"][-1], edges["effect"][-1], edges["lag"], edges["significant"]) == ("1", "3", 3, True)


@pytest.mark.parametrize(
    ("header", "labels", "start"),
    [(False, "abc", 0), (False, "abc", 1.7e9), (False, "123", 0), (["when", "what"], "abc", 0)],
)
def test_events_whose_time_has_no_telling_name(read, header, labels, start):
    rng = np.random.default_rng(0)
    events = pd.DataFrame({"time": start + np.sort(rng.uniform(0, 500, 200)), "event": rng.choice([*labels], 200)})
    found = read(events.to_csv(index=False, header=header))
    assert dict(zip(found.names, found.values.sum(axis=0), strict=True)) == events["event"].value_counts().to_dict()
    np.testing.assert_array_equal(found.values, read(events.to_csv(index=False)).values)


def test_a_log_without_a_header(read, log, values):
    log["last_changed"] = (log["last_changed"] - log["last_changed"][0]).dt.total_seconds()
    np.testing.assert_allclose(read(log.sort_values("last_changed").to_csv(index=False, header=False)).values, values)


def test_a_rising_total_beside_a_label_stays_a_variable(read, values):
    table = pd.DataFrame({"total": np.cumsum(values[:, 0] ** 2), "level": values[:, 2], "site": [*"ab"] * 20})
    assert read(table).names == ["total", "level"]


@pytest.mark.parametrize(("form", "first"), [("{}", 1), ("HE{:02}", 1), ("{:02}:00", 0), ("Hour {}", 0)])
def test_a_day_a_row_with_its_hours_across(read, form, first):
    hourly = np.random.default_rng(0).normal(size=(2, 10, 24)).round(2)
    table = pd.DataFrame(hourly.reshape(20, 24), columns=[form.format(first + hour) for hour in range(24)])
    table.insert(0, "gas", np.repeat(["NO2", "O3"], 10))
    table.insert(0, "date", np.tile(pd.date_range("2024-01-28", periods=10), 2))
    found = read(table.to_csv(index=False))
    assert (found.names, found.lengths, found.calendar.step_seconds) == (["NO2", "O3"], [240], 3600)
    np.testing.assert_allclose(found.values, hourly.reshape(2, -1).T)


@pytest.mark.parametrize(("step", "first"), [("h", 1), ("MS", 1), ("D", 0)])
def test_twenty_four_numbered_channels_are_no_hours(read, step, first):
    dates = pd.date_range("2024-01-01", periods=30, freq=step)
    channels = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 24)), dates, range(first, first + 24))
    np.testing.assert_array_equal(read(channels).values, channels)
