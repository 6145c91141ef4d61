import calendar

import numpy as np
import pandas as pd
import pytest

import causalbench as cb

DATES = pd.date_range("2021-01-01", periods=40)
MONTHS = [name.upper() for name in calendar.month_abbr[1:]]


@pytest.fixture
def wide(values):
    return pd.DataFrame(values, DATES.rename("date"), list("abc"))


@pytest.fixture
def long(wide):
    return wide.reset_index().melt("date", var_name="gauge")


def csv(frame):
    return frame.to_csv(index=False)


LONG = {
    "one series after another": lambda long: long,
    "in time order": lambda long: long.sort_values("date"),
    "shuffled": lambda long: long.sample(frac=1, random_state=0),
    "with row numbers": lambda long: long.sort_values("date").reset_index(drop=True).reset_index(names=""),
    "with years": lambda long: long.rename(columns={"date": "year"}).assign(year=[*range(1980, 2020)] * 3),
    "with steps in order": lambda long: long.drop(columns="date").assign(t=[*range(40)] * 3).sort_values("t"),
    "with places": lambda long: long.rename(columns={"value": "flow"}).assign(lat=np.repeat([4.5, 3.1, 7.7], 40)),
    "with flags": lambda long: long.assign(quality=np.random.default_rng(0).integers(0, 3, 120), source="agency"),
    "a name typed another way": lambda long: long.assign(gauge=long["gauge"].mask(long.index == 7, "A ")),
}


@pytest.mark.parametrize("form", LONG)
def test_a_long_table_reads_as_the_wide_one(read, long, values, form):
    found = read(csv(LONG[form](long)))
    assert (sorted(found.names), found.lengths) == (list("abc"), [40])
    np.testing.assert_allclose(found.values[:, np.argsort(found.names)], values)


def test_a_long_table_keeps_units_and_holes_and_lets_series_be_chosen(read, long, values):
    found = read(csv(long.assign(unit=np.repeat(["cm", "kW", "ms"], 40)).drop(5)), columns=["c", "a"])
    assert (found.names, found.units) == (["c", "a"], {"a": "cm", "c": "ms"})
    values[5, 0] = np.nan
    np.testing.assert_allclose(found.values, values[:, [2, 0]])


def test_a_long_table_with_two_labels(read, long, values):
    both = pd.concat([long.assign(subject="p"), long.assign(subject="q", value=-long["value"])])
    with pytest.raises(cb.InputError, match="--trial subject"):
        read(csv(both))
    np.testing.assert_allclose(read(csv(both), trial="subject").values, np.vstack([values, -values]))
    found = read(csv(both.rename(columns={"subject": "site"})), columns=["q"])
    assert found.names == list("abc")
    np.testing.assert_allclose(found.values, -values)


def test_mistakes_in_a_long_table_are_reported_with_their_line(read, long):
    with pytest.raises(cb.InputError, match=r"line 122: duplicate time.*line 52"):
        read(csv(pd.concat([long, long[50:51]])))
    with pytest.raises(cb.InputError, match="line 52: 'broken'"):
        read(csv(long.assign(value=long["value"].astype(object).mask(long.index == 50, "broken"))))


def test_sites_with_several_columns_may_be_trials_or_variables(read, wide, values):
    text = pd.concat([wide.assign(site="up"), (-wide).assign(site="down")]).to_csv()
    with pytest.raises(cb.InputError, match=r"duplicate time.*--trial site.*--join"):
        read(text)
    assert read(text, columns=["b"]).names == ["up", "down"]
    found = read(text, join=True)
    assert found.names == ["up a", "up b", "up c", "down a", "down b", "down c"]
    np.testing.assert_allclose(found.values, np.hstack([values, -values]))


@pytest.fixture
def by_year():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(20, 12)).round(2), range(1990, 2010), MONTHS)


def spaced(frame, **options):
    return frame.to_csv(sep=" ", lineterminator="\n", **options)


BY_YEAR = {
    "named": lambda table: spaced(table, index_label="YEAR"),
    "numbered": lambda table: table.set_axis(range(1, 13), axis=1).to_csv(index_label="year"),
    "as R writes it": lambda table: table.to_csv(),
    "with summaries": lambda table: (
        "Index\n" + table.assign(Annual=table.mean(axis=1), DJF="***").to_csv(index_label="Y")
    ),
    "bare": lambda table: spaced(table, header=False),
    "bare with a mean": lambda table: spaced(table.assign(mean=table.mean(axis=1).round(2)), header=False),
    "between notes": lambda table: (
        f" 1990 2009\n{spaced(table, header=False)} -99.9\n Nino 3.4 index\n {'of note ' * 9}\n"
    ),
}


@pytest.mark.parametrize("form", BY_YEAR)
def test_a_year_a_row_is_one_monthly_series(read, by_year, form):
    found = read(BY_YEAR[form](by_year))
    assert (found.names, found.lengths) == (["data"], [240])
    np.testing.assert_allclose(found.values[:, 0], by_year.to_numpy().ravel())
    assert found.calendar.seconds[13] == pd.Timestamp("1991-02-01").timestamp()


def test_quarters_across_with_a_site_each(read, by_year):
    quarters = [by_year.iloc[:, first : first + 4].set_axis(["Q1", "Q2", "Q3", "Q4"], axis=1) for first in (0, 4)]
    found = read(pd.concat(quarters, keys=["up", "down"], names=["site", "year"]).to_csv())
    assert (found.names, found.lengths) == (["up", "down"], [80])
    np.testing.assert_allclose(found.values.T, [one.to_numpy().ravel() for one in quarters])


def test_files_by_year_are_joined_and_one_alone_is_refused(read, by_year, tmp_path):
    paths = [tmp_path / "enso.data", tmp_path / "rain.data"]
    paths[0].write_text(BY_YEAR["between notes"](by_year))
    paths[1].write_text(BY_YEAR["named"](-by_year[5:]))
    found = read(paths, join=True)
    assert found.names == ["enso", "rain"]
    np.testing.assert_allclose(found.values, by_year[5:].to_numpy().reshape(-1, 1) * [1, -1])
    with pytest.raises(cb.InputError, match="only 'rain' is left"), pytest.warns(UserWarning, match="one series"):
        cb.discover(paths[1], "granger")
    assert read(paths[1], time="YEAR").names == MONTHS


@pytest.fixture
def prices(wide):
    return pd.concat({"Close": wide, "Volume": -wide}, axis=1, names=["Price", "Ticker"])


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame", "swapped", "merged cells"])
def test_a_header_of_several_rows(read, prices, values, tmp_path, form):
    if form == "xlsx":
        prices.to_excel(data := tmp_path / "prices.xlsx")
    elif form == "merged cells":
        data = ",Close,,,Volume,,\ndate,a,b,c,a,b,c\n" + prices.to_csv(header=False)
    else:
        data = {"csv": prices.to_csv(), "frame": prices, "swapped": prices.swaplevel(axis=1).to_csv()}[form]
    assert read(data).names[3] == ("a Volume" if form == "swapped" else "Volume a")
    found = read(data, columns=["Close"], time="date")
    assert found.names == list("abc")
    np.testing.assert_allclose(found.values, values)


def rdb(site, series, flows):
    rows = "".join(f"USGS\t{site}\t{date:%Y-%m-%d}\t{flow}\tA\n" for date, flow in flows.items())
    header = f"agency_cd\tsite_no\tdatetime\t{series}_00060\t{series}_00060_cd\n5s\t15s\t20d\t14n\t10s\n"
    return f"# Data provided for site {site}\n#   {series} 00060 Discharge\n#\n{header}{rows}"


def test_a_row_of_formats_is_no_header(read, wide, values):
    found = read(rdb("01646500", 555, wide["a"]), columns=["555_00060"])
    assert found.units == {}
    np.testing.assert_allclose(found.values, values[:, :1])


def test_stacked_sites_with_their_own_columns_are_joined(read, wide, values):
    found = read("# Provisional\n" + rdb("01646500", 555, wide["a"]) + rdb("01646600", 777, wide["b"][3:]))
    assert found.names == ["01646500", "01646600"]
    values[:3, 1] = np.nan
    np.testing.assert_allclose(found.values, values[:, :2])


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_stacked_sites_of_one_column_are_variables(read, wide, values, tmp_path, form):
    data = "Gauges\n" + "\n".join(f"Site {name}\n{wide[name].rename('flow').to_csv()}" for name in wide)
    if form == "xlsx":
        pd.DataFrame([[*line.split(","), ""][:2] for line in data.splitlines()]).to_excel(
            tmp_path / "a.xlsx", header=False, index=False
        )
    found = read(data if form == "csv" else tmp_path / "a.xlsx")
    assert found.names == ["Site a", "Site b", "Site c"]
    np.testing.assert_allclose(found.values, values)


def test_stacked_sites_of_several_columns_are_trials_unless_joined(read, wide, values):
    text = f"Up\n{wide.to_csv()}\nDown\n{(-wide).to_csv()}"
    found = read(text)
    assert (found.names, found.calendar.trials.tolist()) == (list("abc"), [0] * 40 + [1] * 40)
    assert "--join" in found.warnings
    np.testing.assert_allclose(read(text, join=True, columns=["Down"]).values, -values)
    with pytest.raises(cb.InputError, match="line 47: 'broken'"):
        read(text.replace(str(-values[1, 1]), "broken"))


def test_files_put_end_to_end_are_one_recording(read, wide, values):
    found = read(wide[:20].to_csv() + wide[20:39].to_csv() + wide[39:].to_csv() + wide[:0].to_csv())
    assert found.lengths == [40]
    np.testing.assert_allclose(found.values, values)


@pytest.mark.parametrize("name", ["", "Unnamed: 0", "index", "sample", "rownames", "Record"])
def test_a_row_counter_that_restarts_gives_trials(read, wide, values, name):
    found = read(csv(wide.set_axis(np.r_[1:16, 1:26]).reset_index(names=name)))
    assert (found.names, found.lengths) == (list("abc"), [15, 25])
    np.testing.assert_allclose(found.values, values)


def test_a_counter_that_restarts_beside_the_time_is_left_out_but_a_phase_is_kept(read, wide):
    found = read(wide.assign(record=np.r_[0:15, 0:25], phase=np.arange(40) % 4).to_csv())
    assert (found.names, found.lengths) == ([*"abc", "phase"], [40])


def test_many_frames_are_trials_and_a_mistake_names_its_frame(read, values):
    frames = [pd.DataFrame(some, columns=list("abc")).assign(time=np.arange(10)[::-1]) for some in np.split(values, 4)]
    found = read(frames)
    assert found.lengths == [10] * 4
    np.testing.assert_allclose(found.values, values.reshape(4, 10, 3)[:, ::-1].reshape(40, 3))
    with pytest.raises(cb.InputError, match="data frame 4 holds the same values as data frame 1"):
        read([*frames, frames[1]])
    frames[2].loc[3, "b"] = np.inf
    with pytest.raises(cb.InputError, match="data frame 2, row 3: 'b' is infinite"):
        read(frames)


@pytest.mark.parametrize(
    ("name", "ids"), [("step", np.arange(40)), ("record", np.repeat([1, 2], 20)), ("step", np.tile(np.arange(20), 2))]
)
def test_an_id_beside_a_counter_that_restarts_is_no_variable(read, values, name, ids):
    found = read(pd.DataFrame({"id": ids, name: np.arange(40) % 20} | dict(zip("abc", values.T, strict=True))))
    assert (found.names, found.lengths) == (list("abc"), [20, 20])


def test_a_year_that_has_only_begun_keeps_its_months(read):
    months = np.random.default_rng(0).normal(size=244).round(3)
    lines = [" ".join(map(str, [2000 + year, *months[12 * year : 12 * year + 12]])) for year in range(21)]
    found = read("\n".join([" ".join(["YEAR", *MONTHS]), *lines]))
    np.testing.assert_allclose(found.values[:244, 0], months)


def test_wavelengths_are_not_taken_for_years(read):
    rng = np.random.default_rng(0)
    spectra = pd.DataFrame(rng.normal(size=(200, 6)), columns=[f"w{length}" for length in range(2001, 2007)])
    spectra.insert(0, "temp", rng.integers(15, 25, 200))
    assert read(csv(spectra)).values.shape == (200, 7)
