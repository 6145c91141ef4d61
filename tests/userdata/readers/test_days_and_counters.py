import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import causalbench as cb

ROWS = np.arange(120)
NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2)).round(3), columns=["x", "y"])
SUBJECT, DAY, PROMPT = ROWS // 40, ROWS // 5 % 8, ROWS % 5
DATE = pd.Timestamp("2024-03-28") + pd.to_timedelta(DAY, "D")
MOMENT = DATE + pd.to_timedelta(8 + 3 * PROMPT + np.random.default_rng(1).uniform(0, 2.9, 120), "h").round("s")
HOURS = pd.date_range("2019-12-30", periods=121, freq="h").delete(50)


def csv(**columns):
    return NOISE.assign(**{name: np.asarray(column) for name, column in columns.items()}).to_csv(index=False)


@pytest.mark.parametrize(
    "time",
    [
        {"day": DAY + 1, "beep": PROMPT + 1},
        {"DayNo": DAY + 1, "BeepNo": PROMPT + 1, "obs": ROWS % 40},
        {"study_day": DAY, "prompt_number": ROWS % 40 + 1},
        {"date": DATE, "signal": PROMPT},
        {"day": DAY, "time": PROMPT + 1},
        {"year": DATE.year, "month": DATE.month, "day": DATE.day, "occasion": PROMPT},
        {"day": DAY, "moment": np.array(["Morning", "Noon", "Afternoon", "Evening", "Night"])[PROMPT]},
        {"timestamp": MOMENT, "day": DAY, "ping": PROMPT},
        {"timestamp": MOMENT, "beep": PROMPT + 1},
        {"beep": PROMPT + 1},
        {"Tag": DAY + 1, "Abfrage": PROMPT + 1},
    ],
    ids=lambda time: ",".join(time),
)
def test_a_diarys_night_is_a_gap_within_the_subjects_trial(read, time):
    found = read(csv(subject=SUBJECT, **time), trial="subject")
    assert (found.names, found.lengths) == (["x", "y"], [5] * 24)
    assert found.calendar.trials.tolist() == SUBJECT.tolist()
    assert found.calendar.steps.tolist() == (8 * DAY + PROMPT).tolist()
    assert "up to 5 prompts a day, and each night a gap" in found.warnings


def test_a_diary_in_any_order_with_most_prompts_missed(read):
    kept = (PROMPT % 2 == 0) | (DAY == 0)
    diary = NOISE.assign(id=SUBJECT, day=DAY, beep=PROMPT)[kept].sample(frac=1, random_state=0)
    found = read(diary.to_csv(index=False), trial="id")
    assert found.calendar.steps.tolist() == (8 * DAY + PROMPT)[kept].tolist()
    np.testing.assert_allclose(found.values, NOISE[kept])


def test_a_diary_of_several_subjects_asks_for_their_column(read):
    with pytest.raises(cb.InputError, match="--trial subject"):
        read(csv(subject=SUBJECT, dayno=DAY, beep=PROMPT))


@pytest.mark.parametrize(("name", "column"), [("beep", ROWS % 2), ("signal", ROWS * 7 % 3), ("block", ROWS % 15 // 5)])
def test_an_input_that_is_named_like_a_prompt_stays(read, name, column):
    found = read(csv(t=ROWS, day=ROWS // 15, **{name: column}))
    assert (found.names, found.lengths) == (["x", "y", name], [120])


@pytest.mark.parametrize(
    "time",
    [
        {"YYYYMMDD": HOURS.strftime("%Y%m%d"), "HH": HOURS.hour},
        {"Date": (HOURS - pd.Timedelta("1h")).strftime("%m/%d/%Y"), "Hour Ending": (HOURS.hour - 1) % 24 + 1},
        {"date": HOURS.strftime("%Y%m%d"), "time": HOURS.strftime("%H%M")},
        {"DAY": HOURS.strftime("%Y%m%d"), "clock": HOURS.strftime("%H:%M")},
        {"dteday": HOURS.date, "hr": HOURS.hour, "instant": ROWS, "weekday": HOURS.day_of_week},
        {"OPR_DT": HOURS.date, "OPR_HR": HOURS.hour},
        {"YYMMDD": HOURS.strftime("%y%m%d"), "Hora UTC": HOURS.strftime("%H%M UTC")},
        {"Date": HOURS.date, "Hour": HOURS.strftime("%I %p")},
        {"annee": HOURS.year, "mois": HOURS.month, "jour": HOURS.day, "heure": HOURS.hour},
        {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "time": HOURS.strftime("%H:%M")},
        {"timestamp": HOURS, "hour": HOURS.hour},
    ],
    ids=lambda time: ",".join(time),
)
def test_a_date_and_its_hour_are_one_time(read, time):
    found = read(csv(**time))
    assert (found.names, found.lengths) == (["x", "y"], [50, 70])
    assert found.calendar.seconds.tolist() == [hour.timestamp() for hour in HOURS]


def test_numbered_half_hours_and_a_calendar_without_a_header(read):
    found = read(csv(SettlementDate=np.datetime64("2020-01-01") + ROWS // 48, SettlementPeriod=ROWS % 48 + 1))
    assert (found.names, found.lengths, found.calendar.step_seconds) == (["x", "y"], [120], 1800)
    parts = pd.DataFrame({part: getattr(HOURS, part) for part in ("year", "month", "day", "hour")})
    found = read(parts.join(NOISE).to_csv(index=False, header=False))
    assert (found.names, found.lengths) == (["x4", "x5"], [50, 70])


def test_a_heart_rate_beside_the_date_is_no_hour(read):
    found = read(csv(date=HOURS.date, HR=100 + ROWS * 7 % 50, time=HOURS.hour))
    assert (found.names, found.lengths) == (["x", "y", "HR"], [50, 70])


def test_minutes_beside_the_hour_and_days_that_are_only_numbered(read):
    found = read(csv(day=ROWS // 48, hour=ROWS // 2 % 24, minute=ROWS % 2 * 30))
    assert (found.names, found.lengths) == (["x", "y"], [120])
    assert "read 'day' as the day and 'hour', 'minute' as the time of day" in found.warnings


@pytest.mark.parametrize("time", [{"time": HOURS}, {}], ids=["timed", "untimed"])
@pytest.mark.parametrize(
    "counter",
    [
        {"RECORD": np.r_[4711:4771, 0:60]},
        {"seq_no": (ROWS + 3) % 8},
        {"uptime_s": 10 * np.r_[500:540, 0:80]},
        {"f_cnt": np.cumsum(1 + (ROWS % 5 == 0)) % 90},
        {"k": np.r_[17:57, 1:41, 1:41]},
    ],
    ids=lambda counter: ",".join(counter),
)
def test_a_counter_that_starts_again_is_no_variable_and_moves_no_row(read, time, counter):
    found = read(csv(**time, **counter))
    assert found.names == ["x", "y"]
    np.testing.assert_allclose(found.values, NOISE)


def test_a_counter_that_starts_again_within_a_trial_leaves_a_gap_unless_it_overflows(read):
    assert read(csv(who=ROWS // 60, record=np.r_[1:41, 1:21, 230:256, 0:34]), trial="who").lengths == [40, 20, 60]


@pytest.mark.parametrize("time", [{"time": HOURS}, {}], ids=["timed", "untimed"])
@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("law", 1 * (ROWS > 70)),
        ("stimulus", ROWS // 10 % 2),
        ("weekday", 1 * (ROWS % 7 < 5)),
        ("u", ROWS / 4),
        ("u", ROWS % 20),
        ("dose", ROWS),
    ],
)
def test_steps_blocks_flags_and_ramps_that_drive_something_are_variables(read, time, name, column):
    driven = lfilter([0, 0.5], [1, -0.5], column) + lfilter([1], [1, -0.5], NOISE["y"])
    assert read(csv(**time, y=driven, **{name: column})).names == ["x", "y", name]


@pytest.mark.parametrize(("name", "first", "step"), [("year", 1990, 1), ("wave", 0, 2), ("t", 10, 0.25)])
def test_rows_of_one_period_have_the_same_step_in_every_unit(read, name, first, step):
    periods = np.r_[5:45, 0:10, 12:42, 20:60]
    found = read(csv(unit=SUBJECT, **{name: first + step * periods}), trial="unit")
    assert found.calendar.steps.tolist() == periods.tolist()
