import numpy as np
import pandas as pd
import pytest

import causalbench as cb


@pytest.fixture
def frame(values):
    return pd.DataFrame(values, columns=list("abc"))


def csv(frame, **columns):
    return pd.concat([pd.DataFrame(columns), frame], axis=1).to_csv(index=False)


@pytest.mark.parametrize(
    ("form", "step"),
    [
        *[(form, "D") for form in ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d-%m-%y")],
        *[(form, "D") for form in ("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d", "%a, %d %b %Y")],
        *[(form, "h") for form in ("%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y%m%d%H")],
        *[(form, "MS") for form in ("%Y-%m-%d", "%Y-%m", "%m/%Y", "%b %Y", "%b-%y", "%Y%m", "%d/%m/%Y")],
        *[(form, "min") for form in ("%H:%M", "%H:%M:%S", "%I:%M %p")],
        ("%Y-%m-%d %H:%M:%S.%f", "4ms"),
        ("%M:%S.%f", "100ms"),
        ("%Y", "YS"),
        ("%G-W%V", "7D"),
    ],
)
def test_shuffled_dates_are_sorted_and_cut_at_the_gap(read, frame, values, form, step):
    dates = pd.date_range("2021-01-01 11:40" if step == "min" else "2021-01-01", periods=40, freq=step)
    rows = frame.assign(date=dates.strftime(form)).drop([25, 26]).sample(frac=1, random_state=0)
    found = read(rows.to_csv(index=False))
    assert (found.names, found.lengths) == (list("abc"), [25, 13])
    np.testing.assert_allclose(found.values, np.delete(values, [25, 26], axis=0))
    assert "sorted" in found.warnings


@pytest.mark.parametrize("name", ["time", "Time (s)", "time_ms", "timestamp", "t", "step", "year", "", "Unnamed: 0"])
def test_numeric_time_is_recognised_by_its_name(read, frame, name):
    found = read(csv(frame, **{name: np.r_[0:10, 13:43] * 0.25}))
    assert (found.names, found.lengths) == (list("abc"), [10, 30])


def test_a_temperature_called_t_and_a_running_total_stay_variables(read, frame):
    found = read(csv(frame, T=np.random.default_rng(1).integers(10, 20, 40), total=frame["a"].abs().cumsum()))
    assert found.names == ["T", "total", *"abc"]


def test_row_numbers_beside_the_time_are_left_out(read, frame):
    found = read(csv(frame, line=np.arange(40), t=np.r_[0:10, 13:43]))
    assert (found.names, found.lengths) == (list("abc"), [10, 30])


def test_time_can_be_named_or_switched_off(read, frame):
    assert read(csv(frame, age=np.r_[0:10, 13:43]), time="age").lengths == [10, 30]
    found = read(csv(frame, time=frame["a"] ** 2), time="none")
    assert (found.names, found.lengths) == (["time", *"abc"], [40])


def test_time_is_no_variable_even_among_the_columns(read, frame):
    assert read(csv(frame, time=np.arange(40)), columns=["time", "c", "a"]).names == ["c", "a"]


@pytest.mark.parametrize(
    "parts",
    [
        {"Date": "%d.%m.%Y", "Time": "%H:%M"},
        {"date": "%Y-%m-%d", "hour": "%H"},
        {"Year": "%Y", "Month": "%m", "Day": "%d", "Hour": "%H"},
        {"YR": "%Y", "MO": "%m", "DY": "%d", "HR": "%H"},
        {"YY": "%Y", "MM": "%m", "DD": "%d", "hh": "%H", "mm": "%M"},
        {"Jahr": "%Y", "Monat": "%m", "Tag": "%d", "Stunde": "%H"},
        {"year": "%Y", "doy": "%j", "hour": "%H"},
    ],
)
def test_time_in_several_columns(read, frame, parts):
    dates = pd.date_range("2020-12-31 10:00", periods=41, freq="h").delete(30)
    found = read(csv(frame, **{name: dates.strftime(form) for name, form in parts.items()}))
    assert (found.names, found.lengths) == (list("abc"), [30, 10])


def test_offsets_carry_time_across_daylight_saving(read, frame):
    dates = pd.date_range("2021-10-30 12:00", periods=40, freq="h", tz="Europe/Berlin")
    assert read(csv(frame, when=dates)).lengths == [40]


def test_jitter_is_no_gap_but_uneven_time_is_pointed_out(read, frame):
    rng = np.random.default_rng(0)
    found = read(csv(frame, time=np.arange(40) + rng.uniform(-0.1, 0.1, 40)))
    assert (found.lengths, found.warnings) == ([40], "")
    assert "uneven" in read(csv(frame, time=rng.exponential(size=40).cumsum())).warnings


def test_day_and_month_that_nothing_tells_apart_need_the_flag(read, frame):
    dates = [f"{first:02}/{second:02}/2021" for first in range(1, 7) for second in range(1, 7)]
    text = csv(frame.head(36), date=dates)
    with pytest.raises(cb.InputError, match=r"day first or month first.*--date-format"):
        read(text)
    np.testing.assert_allclose(read(text, date_format="%m/%d/%Y").values, frame.head(36))
    np.testing.assert_allclose(read(text, date_format="%d/%m/%Y").values[1], frame.iloc[6])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("2021-01-03", "line 12: duplicate time.*line 4"),
        ("soon", "line 12: cannot read 'soon'"),
        ("", "line 12.*missing"),
    ],
)
def test_bad_times_are_refused_with_their_line(read, frame, cell, message):
    dates = list(pd.date_range("2021-01-01", periods=40).strftime("%Y-%m-%d"))
    dates[10] = cell
    with pytest.raises(cb.InputError, match=message):
        read(csv(frame, date=dates))


def test_trials_of_unequal_length_in_any_row_order(read, frame, values):
    rows = frame.assign(subject=["p"] * 15 + ["q"] * 25, t=np.r_[0:15, 0:25])
    found = read(rows.sort_values("t").to_csv(index=False), trial="subject")
    assert (found.names, found.lengths) == (list("abc"), [15, 25])
    np.testing.assert_allclose(found.values, values)
    with pytest.raises(cb.InputError, match=r"duplicate time.*--trial"):
        read(rows.to_csv(index=False))


def test_an_unnamed_trial_column_is_pointed_out(read, frame):
    assert "--trial session" in read(csv(frame, session=np.arange(40) // 10)).warnings


def test_time_that_restarts_after_blank_lines_gives_trials(read, frame):
    lines = csv(frame, Time=np.r_[0:15, 0:25]).split("\n")
    assert read("\n".join([*lines[:16], "", *lines[16:]])).lengths == [15, 25]


def test_several_files_are_trials_matched_by_column_name(read, frame, values, tmp_path):
    paths = [tmp_path / "one.csv", tmp_path / "two.csv"]
    frame[:15].to_csv(paths[0], index=False)
    frame[15:][list("cab")].to_csv(paths[1], index=False)
    found = read(paths)
    assert found.lengths == [15, 25]
    np.testing.assert_allclose(found.values, values)
    frame[list("ab")].to_csv(paths[1], index=False)
    with pytest.raises(cb.InputError, match=r"differ in the columns 'c'.*--join"):
        read(paths)


def test_joined_files_are_matched_on_time_and_named_after_the_file(read, frame, values, tmp_path):
    dates = pd.date_range("2021-01-01", periods=40)
    paths = [tmp_path / "up.csv", tmp_path / "down.csv"]
    frame.assign(date=dates)[3:].to_csv(paths[0], index=False)
    (-frame).assign(Datum=dates.strftime("%d.%m.%Y")).drop(20)[::-1].to_csv(paths[1], index=False)
    found = read(paths, join=True, columns=["b"])
    assert (found.names, found.lengths) == (["up", "down"], [17, 19])
    np.testing.assert_allclose(found.values, np.delete(values, [0, 1, 2, 20], axis=0)[:, [1]] * [1, -1])
    grouped = read(paths, join=True, columns=["a", "b"], groups={"above": ["up.a", "up.b"]})
    assert grouped.variables == {"above": [0, 1], "down.a": [2], "down.b": [3]}

    frame.assign(date=dates + pd.Timedelta(days=100)).to_csv(paths[1], index=False)
    with pytest.raises(cb.InputError, match="no time in common"):
        read(paths, join=True)
    frame.to_csv(paths[1], index=False)
    with pytest.raises(cb.InputError, match="no time column"):
        read(paths, join=True)


def test_trials_with_different_steps_are_refused(read, frame):
    with pytest.raises(cb.InputError, match="different time steps"):
        read([frame.assign(time=np.arange(40)), (-frame).assign(time=np.arange(40) * 5)])


@pytest.mark.parametrize(("kind", "step"), [(pd.date_range, "D"), *((pd.period_range, step) for step in "DWMQY")])
def test_the_index_of_a_frame_is_its_time(read, frame, kind, step):
    found = read(frame.set_axis(kind("2021-01-01", periods=41, freq=step).delete(10)))
    assert (found.names, found.lengths) == (list("abc"), [10, 30])


def test_an_index_of_trial_and_time(read, frame):
    index = pd.MultiIndex.from_product([["p", "q"], range(20)], names=["subject", "t"])
    assert read(frame.set_axis(index), trial="subject").lengths == [20, 20]


@pytest.mark.parametrize("name", ["Elapsed Time (s)", "unix_time", "decimal_date"])
def test_a_name_with_time_in_it_is_the_time_if_it_rises(read, frame, name):
    jitter = np.random.default_rng(0).uniform(-0.1, 0.1, 40)
    found = read(csv(frame, **{name: np.r_[0:10, 13:43] + jitter}))
    assert (found.names, found.lengths) == (list("abc"), [10, 30])
    assert read(csv(frame, **{name: jitter})).names == [name, *"abc"]


def test_even_steps_under_any_name_are_the_time_and_the_user_is_told(read, frame):
    text = csv(frame, scan=np.r_[0:10, 13:43])
    found = read(text)
    assert (found.names, found.lengths) == (list("abc"), [10, 30])
    assert "took 'scan' as the time" in found.warnings
    assert read(text, time="none").names == ["scan", *"abc"]


def test_rows_are_not_sorted_by_a_reaction_time_unasked(read, frame, values):
    durations = np.random.default_rng(0).uniform(size=40)
    text = csv(frame, time=durations)
    with pytest.raises(cb.InputError, match=r"neither in order nor evenly spaced.*--time none"):
        read(text)
    np.testing.assert_allclose(read(text, time="time").values, values[np.argsort(durations)])


def test_a_heart_rate_beside_a_calendar_is_no_hour(read, frame):
    dates = pd.date_range("2020-12-20", periods=40)
    found = read(csv(frame, yr=dates.year, mo=dates.month, dy=dates.day, HR=(70 + frame["c"]).round()))
    assert (found.names, found.lengths) == (["HR", *"abc"], [40])


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2024-01-01 23:40", periods=40, freq="min").strftime("%H:%M:%S"),
        [f"2024-01-{1 + step // 24:02} {1 + step % 24:02}:00" for step in range(40)],
        [f"{1 + step // 24:02}.01.2024 {1 + step % 24:02}:00" for step in range(40)],
        pd.date_range("2024-10-26", periods=40, freq="h", tz="Europe/Berlin").strftime("%Y-%m-%d %H:%M %Z"),
        pd.date_range("2024-11-02", periods=40, freq="h", tz="America/Denver").strftime("%Y-%m-%d %H:%M %Z"),
    ],
    ids=["midnight", "24:00", "24:00 with dots", "CEST to CET", "MDT to MST"],
)
def test_a_night_breaks_nothing(read, frame, values, times):
    found = read(csv(frame, time=times))
    assert found.lengths == [40]
    np.testing.assert_allclose(found.values, values)


def test_a_copy_of_a_file_is_no_second_trial(read, frame, tmp_path):
    paths = [tmp_path / name for name in ("day.csv", "day (1).csv")]
    for path in paths:
        frame.to_csv(path, index=False)
    with pytest.raises(cb.InputError, match=r"day \(1\).csv holds the same values as .*day.csv"):
        read(paths)


@pytest.mark.parametrize("typed", ["ANNA", "Anna.", "\uff21nna"])
def test_a_label_typed_another_way_is_the_same_trial(read, frame, values, typed):
    found = read(csv(frame, who=[*["Anna"] * 7, typed, *["Anna"] * 12, *["Bob"] * 20]), trial="who")
    assert found.lengths == [20, 20]
    np.testing.assert_allclose(found.values, values)
    assert f"one trial: 'Anna', {typed!r}" in found.warnings


def test_a_trial_of_one_row_is_pointed_out(read, frame):
    found = read(csv(frame, who=[*["Anna"] * 19, "Ana", *["Bob"] * 20]), trial="who")
    assert "line 21: the trial 'Ana' has only this row" in found.warnings


def test_a_counter_is_the_time_however_its_numbers_are_written(read, frame):
    found = read(csv(frame, step=[f"{step:,}" for step in np.r_[990:1000, 1003:1033]]))
    assert (found.names, found.lengths) == (list("abc"), [10, 30])


def test_a_hole_in_a_counter_does_not_make_it_a_variable(read, frame):
    with pytest.raises(cb.InputError, match="line 7: the time is missing in the column 't'"):
        read(csv(frame, t=np.where(np.arange(40) == 5, np.nan, np.arange(40))))
