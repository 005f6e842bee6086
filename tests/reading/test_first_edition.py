"""A file of an earlier format speaks of the rows and names that were guessed when it was saved."""

import io
import json
import zipfile

import pytest

from mlr_core.project import File, OpenProject
from mlr_core.reading import read
from tests.reading.test_names_in_several_rows import BODY, CASES

SURVEY = "id,x,y,pet\n,Response,Response,Response\n" + "".join(
    f"{500 + n},{n * 7 % 23},{n * n % 17},{('cat', 'dog')[n % 2]}\n" for n in range(24)
)


def opened_from_format_1(content, preparing):
    work = {"format": 1, "data_name": "t.csv", "project": {"recipe": {"preparing": preparing}}}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("mlr-project.json", json.dumps(work))
        archive.writestr("data", content)
    return OpenProject().with_file(File(name="t.mlr", data=stream.getvalue()))


def test_an_excluded_row_stays_the_same_row():
    choices = {"target": "y", "excluded_rows": [3], "rows_digest": read(SURVEY.encode()).digest}
    opened = opened_from_format_1(SURVEY, choices)
    assert opened.rows.frame.id[3] == 501 and opened.model.n == 23


@pytest.mark.parametrize(
    ("content", "target"),
    [(CASES["wrapped"][0].encode(), "Gross"), (f"x,temp °C,cost £\n{BODY}".encode("cp1252"), "cost Ł")],
)
def test_a_column_keeps_its_name(content, target):
    assert target not in read(content).kinds
    assert opened_from_format_1(content, {"target": target}).model.n == 12
