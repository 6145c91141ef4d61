import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

import causalbench as cb
from causalbench.plugin.catalog import load_catalog
from causalbench.userdata.readers.recording import read_recording
from causalbench.userdata.readers.table import Dialect, Roles
from causalbench.userdata.screening.knowledge import Knowledge
from causalbench.userdata.screening.series import screen

WEEKDAYS = pd.bdate_range("2021-01-01", "2022-12-31")
HOLIDAYS = USFederalHolidayCalendar().holidays(WEEKDAYS[0], WEEKDAYS[-1])
TRADING_DAYS = WEEKDAYS.difference(HOLIDAYS)


def noise(index):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(len(index), 2)), index, ["a", "b"]).rename_axis("date")


def seconds(dates):
    return [date.timestamp() for date in dates]


def test_steps_jump_at_a_gap_and_start_again_with_each_trial(read):
    dates = pd.date_range("2021-03-01", periods=30, freq="h").delete([5, 6, 7])
    found = read(noise(dates).assign(who=["p"] * 12 + ["q"] * 15).to_csv(), trial="who")
    assert found.lengths == [5, 7, 15]
    assert found.calendar.trials.tolist() == [0] * 12 + [1] * 15
    assert found.calendar.steps.tolist() == [*range(5), *range(8, 15), *range(15)]
    assert found.calendar.seconds.tolist() == seconds(dates)


def test_numbers_are_dates_only_if_they_are_unix_times(read):
    assert read(noise(np.arange(20) / 4).to_csv()).calendar.seconds is None
    unix = 1_712_345_678 + 60 * np.arange(20)
    for per_second in (1, 1000):
        assert read(noise(unix * per_second).to_csv()).calendar.seconds.tolist() == unix.tolist()


def test_a_spreadsheets_day_numbers_are_dates(read):
    found = read(noise((TRADING_DAYS - pd.Timestamp("1899-12-30")).days).to_csv())
    assert (found.lengths, found.calendar.seconds.tolist()) == ([len(TRADING_DAYS)], seconds(TRADING_DAYS))


@pytest.mark.parametrize("difference", [False, True])
def test_screening_keeps_the_calendar(difference):
    dates = pd.date_range("2021-03-01", periods=60).delete(20)
    with pytest.warns(UserWarning, match="constant"):
        recording = read_recording(noise(dates).assign(flat=1.0), Roles(), Dialect())
        screened = screen(recording, load_catalog().method("granger"), 1, Knowledge(), difference=difference)
    assert screened.series.calendar.seconds.tolist() == seconds(dates.delete([0, 20]) if difference else dates)


@pytest.mark.parametrize(
    "dates",
    [
        WEEKDAYS,
        TRADING_DAYS,
        TRADING_DAYS.tz_localize("Europe/London"),
        TRADING_DAYS.union(pd.DatetimeIndex(["2021-06-12"])),
        pd.bdate_range("2021-01-01", periods=60, freq="C", weekmask="Sun Mon Tue Wed Thu"),
        pd.bdate_range("2021-01-01", periods=60, freq="C", weekmask="Mon Wed Fri"),
        *(pd.date_range("1990-01-01", periods=60, freq=step) for step in ("W", "SMS", "ME", "BME", "QS", "YE")),
    ],
)
def test_a_regular_calendar_has_no_gaps(read, dates):
    found = read(noise(dates).to_csv())
    assert found.calendar.steps.tolist() == list(range(len(dates)))
    assert found.calendar.seconds.tolist() == seconds(dates)
    assert "uneven" not in found.warnings


def test_empty_rows_are_missing_steps_on_weekdays_and_no_steps_at_weekends(read):
    found = read(noise(TRADING_DAYS).reindex(pd.date_range(WEEKDAYS[0], WEEKDAYS[-1])).to_csv(na_rep="."))
    np.testing.assert_allclose(found.values, noise(TRADING_DAYS).reindex(WEEKDAYS))
    assert found.lengths == [len(WEEKDAYS)]


def test_the_user_is_told_of_the_week_and_its_holidays(read):
    inside = np.count_nonzero(TRADING_DAYS[0] < HOLIDAYS)
    assert f"5 days of the week, so a lag counts those days; took {inside} absent" in read(noise(TRADING_DAYS)).warnings


def test_lost_weekdays_are_gaps(read):
    assert read(noise(WEEKDAYS.delete(slice(100, 130)))).calendar.steps[99:101].tolist() == [99, 130]
    kept = np.flatnonzero(np.random.default_rng(0).uniform(size=len(WEEKDAYS)) > 0.25)
    assert read(noise(WEEKDAYS[kept])).calendar.steps.tolist() == (kept - kept[0]).tolist()


def test_a_night_between_opening_hours_is_a_gap_of_its_true_length(read):
    hours = pd.date_range("2021-03-01", periods=24 * 21, freq="h")
    kept = np.flatnonzero((hours.hour < 8) & (hours.day_of_week < 5))
    assert read(noise(hours[kept])).calendar.steps.tolist() == kept.tolist()


def test_a_gap_of_years_is_counted_in_months(read):
    kept = np.r_[0:30, 150:200]
    assert read(noise(pd.date_range("1990", periods=200, freq="MS")[kept])).calendar.steps.tolist() == kept.tolist()


@pytest.mark.parametrize(
    ("step", "columns"),
    [
        ("QS", lambda dates: {"year": dates.year, "quarter": dates.quarter}),
        ("QS", lambda dates: {"Year": dates.year, "Qtr": "Q" + dates.quarter.astype(str)}),
        ("QS", lambda dates: {"period": dates.to_period("Q").astype(str)}),
        ("QS", lambda dates: {"period": dates.to_period("Q")}),
        ("MS", lambda dates: {"year": dates.year, "quarter": dates.quarter, "month": dates.month_name()}),
    ],
)
def test_quarters_and_named_months_are_the_time(read, step, columns):
    dates = pd.date_range("1959-04-01", periods=41, freq=step).delete(10)
    found = read(noise(dates).reset_index(drop=True).assign(**columns(dates)))
    assert (found.names, found.lengths) == (["a", "b"], [10, 30])
    assert found.calendar.seconds.tolist() == seconds(dates)


@pytest.mark.parametrize("start", ["1973-05-20", "1973-02-10", "1972-02-10", "1972-12-15"])
@pytest.mark.parametrize(
    "forms", [{"Month": "%m", "Day": "%d"}, {"YY": "%y", "MM": "%m", "DD": "%d"}, {"date": "%d-%b"}, {"date": "%b %d"}]
)
def test_days_without_a_whole_year(read, values, start, forms):
    days = pd.date_range(start, periods=len(values))
    table = pd.DataFrame(values, columns=[*"abc"]).assign(**{name: days.strftime(forms[name]) for name in forms})
    found = read(table.drop(5).to_csv(index=False))
    assert (found.names, found.lengths) == ([*"abc"], [5, 34])
    np.testing.assert_allclose(found.values, np.delete(values, 5, axis=0))


def test_hours_without_a_year_keep_their_order_at_the_end_of_a_month(read, values):
    hours = pd.date_range("2021-03-31", periods=len(values), freq="h")
    found = read(pd.DataFrame(values, columns=[*"abc"]).assign(month=hours.month, day=hours.day, hour=hours.hour))
    assert found.lengths == [40]
    np.testing.assert_array_equal(found.values, values)


@pytest.mark.parametrize("start", ["2019-10-07", "2020-10-05"])
def test_a_year_with_its_week(read, values, start):
    weeks = pd.date_range(start, periods=len(values), freq="7D").isocalendar().reset_index()
    found = read(pd.DataFrame(values, columns=[*"abc"]).join(weeks[["year", "week"]]))
    assert (found.names, found.lengths) == ([*"abc"], [40])


def test_a_counter_tells_apart_the_days_of_a_week(read, values):
    found = read(pd.DataFrame(values, columns=[*"abc"]).assign(t=range(40), year=2021, week=1 + np.arange(40) // 7))
    assert (found.names, found.lengths) == ([*"abc"], [40])


def test_dates_that_a_sheet_has_half_swapped_are_refused(read, values):
    days = pd.date_range("2024-01-01", periods=len(values))
    written = np.where(days.day > 12, days.strftime("%d/%m/%Y"), days.strftime("%Y-%d-%m"))
    with pytest.raises(cb.InputError, match="cannot read '13/01/2024' as a time"):
        read(pd.DataFrame(values).assign(date=written))


@pytest.mark.parametrize(
    ("start", "form", "given"),
    [
        ("1965", "%b-%y", None),
        ("1949", "%b-%y", None),
        ("1995", "%d.%m.%y", None),
        ("2025", "%b-%y", None),
        ("1965", "%y|%m", "%y|%m"),
    ],
)
def test_years_of_two_digits_run_on(read, start, form, given):
    dates = pd.date_range(start, periods=120, freq="MS")
    found = read(noise(dates.strftime(form)), time="date", date_format=given)
    assert (found.lengths, found.calendar.seconds.tolist()) == ([120], seconds(dates))
