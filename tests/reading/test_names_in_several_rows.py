"""Surveys, rows of facts, and names that are wrapped over rows or comment lines."""

import pytest

from mlr_core.choices.recipe import Reading
from mlr_core.reading import read
from tests.reading import saved

ROWS = [[n * 7 % 23 + 1, n * 5 % 11 + 0.5, n * n % 17 + 2.25] for n in range(12)]
BODY = "".join(f"{x},{z},{y}\n" for x, z, y in ROWS)
DATED = "".join(f"2024-01-{13 + n},{x},{z},{y}\n" for n, (x, z, y) in enumerate(ROWS))
NAMED = "".join(f"shop {'abcdefghijkl'[n]},{x},{z},{y}\n" for n, (x, z, y) in enumerate(ROWS))
ANSWERS = "".join(
    f"{500 + n},{x},{'Cat' * (n % 2)},{'Dog' * (n % 3 > 0)},{'ab'[n % 2]}\n" for n, (x, *_) in enumerate(ROWS)
)
ALIGNED = "".join(f"{x:10}{z:12}{y:12}\n" for x, z, y in ROWS)
FOUR = "".join(f"{n},{x},{z},{y},{x + 2.5}\n" for n, (x, z, y) in enumerate(ROWS))

CASES = {
    "a survey": (
        "id,age,Pets?,,Town\n,Open-Ended Response,Cat,Dog,Response\n" + ANSWERS,
        "id|age|Pets? Cat|Pets? Dog|Town",
    ),
    "one question": ("id,x,z,pet\n,,,Response\n" + "7,2,3,cat\n8,4,1,dog\n" * 6, "id|x|z|pet"),
    "only options": ("id,age,Pets?,,Town\n,,Cat,Dog,\n" + ANSWERS, "id|age|Pets? Cat|Pets? Dog|Town"),
    "a survey of words": ("pet,town\nResponse,Response\n" + "cat,York\ndog,Hull\n" * 6, "pet|town"),
    "facts": (
        "Series,Rate,Spread,Index\nUnit:,Percent,Percent,Points\nMultiplier:,1,1,1\nCurrency:,NA,NA,NA\n"
        "Identifier:,H/a,H/b,H/c\nTime Period,x,z,y\n" + DATED,
        "Time Period|x|z|y",
    ),
    "facts without colons": (
        ",Rate of all,Spread,Index\nUnit,Percent,Percent,Points\nCollection Month,1,1,1\nNo. Obs,12,12,12\n"
        "Series ID,A1,A2,A3\n" + DATED,
        "Series ID|A1|A2|A3",
    ),
    "facts over words": ("Station,Aa,Bb,Cc\nElevation,12,40,7\nshop,x,z,y\n" + NAMED, "shop|x|z|y"),
    "facts first": ("Latitude,51.5,52.1,50.2\nHeight,12,40,7\nday,x,z,y\n" + DATED, "day|x|z|y"),
    "facts under the names": ("day,x,z,y\nUnit:,kg,kg,m\nMultiplier:,1,1,1\n" + DATED, "day|x|z|y"),
    "a column called Type": ("Type,x,z,y\nIts kind,How far,How long,How much\n" + NAMED, "Type|x|z|y"),
    "wrapped": ("Net,Unit,Gross\nsales,price,margin\n" + BODY, "Net sales|Unit price|Gross margin"),
    "in capitals": (",Net,Gross,Unit\nShop,Sales,Sales,Price\n" + NAMED, "Shop|Net Sales|Gross Sales|Unit Price"),
    "from the top": ("Shop,Net,Age,Unit\n,sales,,price\n" + NAMED, "Shop|Net sales|Age|Unit price"),
    "three rows under a title": (
        "Our shops\n,,Number,\n,Net,of,Unit\nShop,sales,staff,price\n" + NAMED,
        "Shop|Net sales|Number of staff|Unit price",
    ),
    "with units": ("Net,Floor,Gross\nweight,area,pay\n(kg),(m2),(EUR)\n" + BODY, "Net weight|Floor area|Gross pay"),
    "groups": (",Sales,,Costs,\nn,Q1,Q2,Q1,Q2\n" + FOUR, "n|Sales Q1|Sales Q2|Costs Q1|Costs Q2"),
    "years as groups": (",2022,,2023,\nn,low,high,low,high\n" + FOUR, "n|2022 low|2022 high|2023 low|2023 high"),
    "repeated groups": (",Sales,Sales,Costs,Costs\nn,Q1,Q2,Q1,Q2\n" + FOUR, "n|Sales Q1|Sales Q2|Costs Q1|Costs Q2"),
    "groups over distinct names": ("Inputs,,Output\nage,size,pay\n" + BODY, "age|size|pay"),
    "labels under codes": ("inc,edu,age\nIncome,Education,Age\n" + BODY, "inc|edu|age"),
    "types under names": ("Age,Pay,Size\nInteger,Float,Float\n" + BODY, "Age|Pay|Size"),
    "comments": ("# Our shops\n# net,unit,gross\n# sales,price,margin\n" + BODY, "net sales|unit price|gross margin"),
    "aligned comments": (
        "# Monthly means of gas\n#\n#              monthly     unc. of\n#     days     average    mon mean\n" + ALIGNED,
        "days|monthly average|unc. of mon mean",
    ),
    "aligned comments from the top": (
        "#     days     monthly       trend\n#                 mean\n" + ALIGNED,
        "days|monthly mean|trend",
    ),
    "a title of as many words": (
        "# Monthly mean values\n#     days        mean       trend\n" + ALIGNED,
        "days|mean|trend",
    ),
    "comments out of line": (
        "# floor  unit  sale\n# area  cost  price\n" + BODY.replace(",", " "),
        "floor area|unit cost|sale price",
    ),
    "close comments": (
        "# floor unit sale\n# area cost price\n" + BODY.replace(",", " "),
        "floor area|unit cost|sale price",
    ),
    "comments without a space": ("#floor,unit,sale\n#area,cost,price\n" + BODY, "floor area|unit cost|sale price"),
    "years under groups": ("Shop,Sales,,Costs\n,2022,2023,2023\n" + NAMED, "Shop|Sales 2022|Sales 2023|Costs 2023"),
    "lower case beside": (",Floor,Sale\nage,area,price\n" + BODY, "age|Floor area|Sale price"),
    "only a sentence": ("# Monthly means\n# see the notes\n" + ALIGNED, "Column 1|Column 2|Column 3"),
}


@pytest.mark.parametrize("case", CASES)
def test_the_names_and_every_row_are_found_also_when_scoring(case):
    content, names = CASES[case]
    table = read(content.encode())
    assert (list(table.frame), len(table.frame)) == (names.split("|"), 12)
    assert table.notes
    assert list(read(content.encode(), table.settled, keep_every_row=True).frame) == names.split("|")


def test_names_wrapped_over_sheet_rows():
    table = read(saved.xlsx({"One": [["Shops"], ["Net", "Unit", None], ["sales", "price", "Age"], *ROWS]}))
    assert list(table.frame) == ["Net sales", "Unit price", "Age"] and table.frame.to_numpy().tolist() == ROWS
    assert "put together from sheet rows 2 and 3" in table.notes[0]


def test_the_rows_of_names_can_be_chosen():
    wrapped, coded = CASES["wrapped"][0].encode(), CASES["labels under codes"][0].encode()
    assert list(read(wrapped, name_rows=1).frame) == ["Net", "Unit", "Gross"]
    assert list(read(wrapped, header_row=2).frame) == ["sales", "price", "margin"]
    assert "Net sales" in read(wrapped, header_row=2, name_rows=2).frame
    [guess] = [guess for guess in read(coded).guesses if guess.field == "name_rows"]
    joined = read(coded, guess.override(Reading(), 2))
    assert "inc Income" in joined.frame and list(read(coded, joined.settled).frame) == list(joined.frame)


def test_response_can_be_a_level_or_a_name():
    assert len(read(b"before,after\n" + b"Response,Response\nStable,Response\nResponse,Stable\n" * 4).frame) == 12
    assert list(read(f"A trial\n,Dose,Response\n{BODY}".encode()).frame)[1:] == ["Dose", "Response"]


@pytest.mark.parametrize(
    "comments", ["# Monthly means\n# see the notes\n", "#a b c\n", "# x,z,y\n", "% by hand, 1 of 2\n"]
)
@pytest.mark.parametrize("body", [BODY, ALIGNED, "red,big,old\nblue,small,new\n" * 6])
def test_a_table_without_names_starts_under_its_comments(comments, body):
    assert read((comments + body).encode(), header_row=0).frame.shape == (12, 3)
