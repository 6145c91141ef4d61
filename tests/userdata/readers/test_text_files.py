import re

import numpy as np
import pandas as pd
import pytest

import causalbench as cb
from causalbench.userdata.readers import delimited

NAMES = ["Höhe", "flow rate", "T °C"]


@pytest.fixture
def clean(values):
    return pd.DataFrame(values, columns=NAMES).to_csv(index=False, lineterminator="\n")


def with_line(text, number, line):
    lines = text.split("\n")
    lines.insert(number - 1, line)
    return "\n".join(lines)


def german(text):
    return text.replace(",", ";").replace(".", ",")


def each_number(text, write):
    return re.sub(r"-?\d+\.\d+", lambda number: write(float(number[0])), text)


SAME_AS_CLEAN = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "decomposed accents": lambda text: text.replace("ö", "o\u0308"),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "decimal commas": german,
    "quoted decimal commas": lambda text: each_number(text, lambda number: f'"{number}"'.replace(".", ",")),
    "thousands commas": lambda text: each_number(text, lambda number: f'"{number:,.2f}"'),
    "thousands points": lambda text: each_number(
        text.replace(",", ";"), lambda number: f"{number:_.2f}".replace(".", ",").replace("_", ".")
    ),
    "typographic minus": lambda text: text.replace("-", "−"),
    "accountants' negatives": lambda text: re.sub(r"-([\d.]+)", r"(\1)", text),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "trailing separators below the header": lambda text: re.sub(r"(\d)\n", r"\1,\n", text),
    "empty rows": lambda text: with_line(with_line(text, 9, ""), 4, ",,") + "\n,,\n  \n",
    "title": lambda text: "Gauges, 2024\n\n" + text,
    "padded title": lambda text: "Gauges,,\n,,\n" + text,
    "export details": lambda text: "sep=;\nStation;4711\n;12;13\nEast:;61;North:;53\n\n" + german(text),
    "groups above": lambda text: "Site,Readings,\n" + text,
    "units below": lambda text: with_line(text, 2, "m,m3/s,°C"),
    "code fence": lambda text: f"```csv\n{text}```\n",
    "note below": lambda text: text + "\nSource: the agency\n",
    "long note below": lambda text: text + "Made by A, B, C, D, E and F, in 2024\n",
    "header again": lambda text: with_line(text, 25, ",".join(NAMES)),
    "totals": lambda text: text + "Total,5,6\n",
}


@pytest.mark.parametrize("change", SAME_AS_CLEAN)
def test_reads_as_the_clean_file(read, clean, values, change):
    found = read(SAME_AS_CLEAN[change](clean))
    assert found.names == NAMES
    np.testing.assert_allclose(found.values, values)


@pytest.mark.parametrize(("start", "separator"), [("\ufeff", ","), ("", ";"), ("", "\t"), ("\ufeff", " "), ("", "   ")])
def test_without_a_header_the_first_row_is_data(read, values, separator, start):
    found = read(start + "\n".join(separator.join(map(str, row)) for row in values))
    assert (found.names, found.warnings) == (["x0", "x1", "x2"], "")
    np.testing.assert_allclose(found.values, values)


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ("a b c", "  {1}  {2}  {3} ", "abc"),
        ("# a b c", "{1} {2} {3}", "abc"),
        ('"a" "b" "c"', '"{0}" {1} {2} {3}', "abc"),
        ('"","a","b","c"', '"{0}",{1},{2},{3}', "abc"),
        ("0,1,2", "{1},{2},{3}", "012"),
        ("time,7,5,9", "{0},{1},{2},{3}", "759"),
        ("a\tb c", "{1}\t{2} {3}", "abc"),
    ],
)
def test_headers_that_other_programs_write(read, values, header, row, names):
    found = read("\n".join([header, *(row.format(step, *cells) for step, cells in enumerate(values))]))
    assert found.names == list(names)
    np.testing.assert_allclose(found.values, values)


def test_decimal_commas_between_spaces(read, values):
    np.testing.assert_allclose(
        read("\n".join(" ".join(map(str, row)) for row in values).replace(".", ",")).values, values
    )


def test_a_header_of_numbers_is_pointed_out_and_settled_by_the_flag(read, clean, values):
    text = "450,550,650\n" + clean.split("\n", 1)[1]
    assert "--header" in read(text).warnings
    found = read(text, header=1)
    assert found.names == ["450", "550", "650"]
    np.testing.assert_allclose(found.values, values)


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "NaN", "null", "-", "?", ".", "#N/A", "#DIV/0!", " None "])
def test_spellings_of_missing(read, clean, spelling):
    found = read(with_line(clean, 6, f"{spelling},1.5,1.5\n1.5,{spelling},1.5\n1.5,1.5,{spelling}"))
    assert np.argwhere(np.isnan(found.values)).tolist() == [[4, 0], [5, 1], [6, 2]]


def test_a_row_of_nan_is_a_missing_step(read, clean):
    assert np.isnan(read(with_line(clean, 6, "NaN,NaN,NaN")).values[4]).all()


def test_more_spellings_of_missing_can_be_named(read, clean):
    found = read(with_line(clean, 6, "-999.0,LOST,1"), missing=["-999", "lost"])
    np.testing.assert_array_equal(found.values[4], [np.nan, np.nan, 1])


@pytest.mark.parametrize("line", [2, 3, 30, 42])
def test_a_stray_word_is_an_error_with_its_line(read, clean, line):
    with pytest.raises(cb.InputError, match=rf"line {line + 2}: 'broken' in the column 'flow rate'"):
        read("Title\n\n" + with_line(clean, line, "1.5,broken,2.5"))


def test_lines_are_counted_through_quoted_line_breaks_and_chunks(read, values, monkeypatch):
    monkeypatch.setattr(delimited, "_VALUES_PER_CHUNK", 30)
    frame = pd.DataFrame(values, columns=NAMES).astype(object).assign(note="two\nlines")
    np.testing.assert_allclose(read(frame.to_csv(index=False)).values, values)
    frame.iloc[20, 1] = "broken"
    with pytest.raises(cb.InputError, match="line 42: 'broken'"):
        read(frame.to_csv(index=False))


def test_text_columns_are_left_out_with_a_notice(read, values):
    text = pd.DataFrame(values, columns=NAMES).assign(who="Max").iloc[:, ::-1].to_csv(index=False)
    found = read(text)
    assert (found.names, found.lengths) == (NAMES[::-1], [40])
    assert "'who': text" in found.warnings
    with pytest.raises(cb.InputError, match="'who' does not hold numbers"):
        read(text, columns=["who", "Höhe"])


def test_a_mark_that_could_mean_thousands_needs_the_flag(read):
    text = "a;b\n" + "1.234;5\n987;7\n" * 10
    with pytest.raises(cb.InputError, match=r"'1\.234'.*--decimal"):
        read(text)
    assert read(text, decimal=",").values[0, 0] == 1234
    assert read(text, decimal=".").values[0, 0] == 1.234


def test_decimal_commas_that_begin_late(read):
    assert read("rain;b\n" + "0;1\n" * 300 + "2,5;3\n").values[-1, 0] == 2.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: with_line(text, 7, "1,2,3,4"), "line 7 has more fields"),
        (lambda text: "Title\n" + with_line(text, 7, "1,2,3,4,5"), "line 8 has more fields"),
        (lambda text: with_line(text, 7, "1,2"), "line 7 has fewer fields"),
        (lambda text: with_line("a b c\n" + "1.5 2 3\n" * 20, 7, "1 2"), "line 7 has fewer fields"),
        (lambda text: text.replace(".", ","), "3 names, but the rows have 6 fields"),
        (lambda text: with_line(text, 7, '1,"2,3'), "quotation mark"),
        (lambda text: with_line(text, 7, "1,-inf,3"), "line 7: 'flow rate' is infinite"),
        (lambda text: text.split("\n")[0], "no rows of numbers"),
        (lambda text: "", "is empty"),
        (lambda text: bytes(range(256)), "not text"),
    ],
)
def test_refusals_name_the_cause(read, clean, change, message):
    with pytest.raises(cb.InputError, match=message):
        read(change(clean))


def test_an_unknown_column_gets_a_suggestion(read, clean):
    with pytest.raises(cb.InputError, match="did you mean 'flow rate'"):
        read(clean, columns=["Höhe", "flowrate"])


def test_columns_of_one_name_are_told_apart_by_position(read, values):
    text = "level,flag,flow,flag\n" + "".join(f"{level},A,{flow},{flag}\n" for level, flow, flag in values)
    found = read(text)
    assert found.names == ["level", "flow", "flag (column 4)"]
    np.testing.assert_allclose(found.values, values)
    with pytest.raises(cb.InputError, match="unknown column 'flag'"):
        read(text, columns=["level", "flag"])


@pytest.mark.parametrize(
    ("cell", "value"),
    [("1.5D-02", 0.015), ("−3.5", -3.5), ("(2.5)", -2.5), ('"1,234.5"', 1234.5), ("1'200.5", 1200.5), ("１２", 12)],
)
def test_spellings_of_numbers(read, clean, cell, value):
    assert read(with_line(clean, 7, f"1,{cell},3")).values[5].tolist() == [1, pytest.approx(value), 3]


def test_a_transposed_file_is_read_if_it_has_dates_and_else_asked_about(read, values):
    def transposed(form):
        rows = [["day", *map(form.format, range(1, 31))], ["a", *values[:30, 0]], ["b", *values[:30, 1]]]
        return "".join(",".join(map(str, row)) + "\n" for row in rows)

    np.testing.assert_allclose(read(transposed("2024-01-{:02}")).values, values[:30, :2])
    with pytest.raises(cb.InputError, match="Is it transposed"):
        read(transposed("12:{:02}"))


@pytest.mark.parametrize("separator", ", ")
def test_comments_amid_the_data_are_passed_over(read, values, separator):
    days = np.datetime64("2024-01-01") + np.arange(len(values))
    lines = [separator.join(map(str, [day, *row])) for day, row in zip(days, values, strict=True)]
    lines[10] = f"#{lines[10]}"
    lines[20] += "\n# restarted, by hand"
    found = read("\n".join([separator.join(["date", *"abc"]), *lines]))
    assert found.lengths == [10, 29]
    np.testing.assert_allclose(found.values, np.delete(values, 10, axis=0))


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?"])
def test_an_error_in_the_first_column_is_no_comment(read, error):
    assert read("a,b\n" + "1.5,2\n" * 5 + f"{error},7\n" + "2.5,3\n" * 5).values[5, 1] == 7


def test_a_name_may_look_like_a_date(read):
    assert read("spot,Mar 2020,rate\n" + "1.5,2,3\n2.5,1,4\n" * 5).names == ["spot", "Mar 2020", "rate"]


@pytest.mark.parametrize("header", ["a,b\n", ""])
@pytest.mark.parametrize(
    "rows",
    [["5.5,<0.1"] * 12, ["5.5,<0.1"], ["<0.1,<0.2"] * 3, ["5.5,3.5 p"] * 2, ["off,low"] * 12, ["1.5,x", "2.5,y"] * 6],
)
def test_text_in_the_first_rows_is_no_header(read, values, header, rows):
    text = header + "\n".join([*rows, *(f"{a},{b}" for a, b, _ in values)])
    with pytest.raises(cb.InputError, match=f"line {1 + bool(header)}: .* is not a number"):
        read(text)
    found = read(text, missing=["<0.1", "<0.2", "3.5 p", "off", "low", "x", "y"])
    assert (found.names, found.lengths) == (["a", "b"] if header else ["x0", "x1"], [len(rows) + 40])


def test_a_first_row_of_words_is_not_the_header(read, clean, values):
    found = read(with_line(clean, 2, "start,warming,off"))
    assert found.names == NAMES
    assert "line 2: passed over, as only words; --header" in found.warnings
    np.testing.assert_allclose(found.values, values)


def test_without_a_time_a_comment_starts_a_trial(read, clean, values):
    text = with_line(with_line(with_line(clean, 32, "\n# run 3"), 12, "# run 2"), 2, "# run 1")
    found = read(text)
    assert (found.names, found.lengths) == (NAMES, [10, 20, 10])
    np.testing.assert_allclose(found.values, values)
    assert read(text, time="none").lengths == read(with_line(clean, 12, "")).lengths == [40]
