import tracemalloc

import numpy as np
import pandas as pd
import pytest

import mlr_core as mlr
from mlr_core import progress
from mlr_core.base.errors import ChoiceError, DataError
from mlr_core.choices.recipe import Reading
from mlr_core.exports import scoring as module
from mlr_core.exports.scoring import Scoring
from mlr_core.exports.tables import xlsx_bytes
from tests.shops import shops

ADDED = ["predicted", "mean_low", "mean_high", "low", "high", "status", "interval"]


@pytest.fixture(scope="module")
def model():
    return mlr.Study(shops(), formula="sales ~ area + town").model


@pytest.fixture
def score(tmp_path):
    def run(model, content, out="out.csv"):
        (tmp_path / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        scoring = mlr.score_file(model, tmp_path / "in.csv", tmp_path / out)
        if out.endswith(".csv"):
            return scoring, pd.read_csv(tmp_path / out, dtype=str, keep_default_na=False)
        return scoring, pd.read_excel(tmp_path / out, dtype=object, engine="openpyxl")

    return run


def trained_on(data, formula, reading=None, **csv):
    return mlr.Study(mlr.read(data.to_csv(index=False, **csv).encode(), reading), formula=formula).model


def test_every_cell_stays_as_it_stood(model, score):
    content = "id;TOWN;price;area\n007;york;$1,200;1.200,50\n008;Hull;NA;90\n009;Bath;Crème;\n"
    scoring, found = score(model, content.encode("cp1252"))
    assert list(found) == ["id", "TOWN", "price", "area", *ADDED]
    assert found.iloc[:, :4].to_numpy().tolist() == [line.split(";") for line in content.splitlines()[1:]]
    assert float(found.predicted[0]) == pytest.approx(model.predict({"area": 1200.5, "town": "York"}).predicted.item())
    assert found.predicted[1:].tolist() == ["", ""]
    assert scoring.summary == "Predicted 1 of 3 rows, 1 of them by extrapolation."


@pytest.mark.parametrize("content", ["area\n90\n95\n\n\n100\n\n", "area,x\n90,1\n95,1\n,\n,\n100,1\n"])
def test_a_blank_row_keeps_its_place(score, content):
    found = score(mlr.Study(shops(), formula="sales ~ area").model, content)[1]
    assert found.status.tolist() == ["ok", "ok", "“area” is blank", "“area” is blank", "ok"]


def test_blocks_give_what_one_block_gives(model, score, monkeypatch):
    new = shops(250, seed=3).assign(remark=["12"] * 249 + ["Crème"])
    new.loc[200, "town"] = "Hull"
    whole, expected = score(model, new.to_csv(index=False))
    monkeypatch.setattr(module, "_ROWS_PER_BLOCK", 40)
    pieces, found = score(model, new.to_csv(index=False))
    pd.testing.assert_frame_equal(found.drop(columns=ADDED[:5]), expected.drop(columns=ADDED[:5]))
    assert pd.to_numeric(found.high).tolist() == pytest.approx(pd.to_numeric(expected.high).tolist(), nan_ok=True)
    assert pieces.accuracy == whole.accuracy and "249 rows" in whole.accuracy
    assert score(model, new.to_csv(index=False), "out.xlsx")[1].remark.tolist() == new.remark.tolist()


def test_coverage_is_the_share_inside_the_interval_for_one_case(model, score):
    new = shops(200, seed=4)
    found = model.predict(new)
    assert score(model, new.to_csv(index=False))[0].tally.coverage == new.sales.between(found.low, found.high).mean()


def test_a_column_the_model_does_not_use_cannot_refuse_the_file(model, score):
    scoring, found = score(model, "area\ttown\tprice\n90\tYork\t1,234\n80\tBath\t2,345\n")
    assert found.status.tolist() == ["ok", "ok"] and scoring.file_notes == []


def test_input_columns_named_like_ours_keep_their_names(model, score):
    scoring, found = score(model, "area,town,Low,model_status\n90,York,1,2\n")
    assert list(found) == ["area", "town", "Low", "model_status", *(f"model_model_{name}" for name in ADDED)]
    assert "model_model_" in " ".join(scoring.notes)


def test_a_renamed_column_keeps_the_files_own_header(score):
    model = trained_on(shops(), "sales ~ size", Reading().with_rename("area", "size"))
    first, second = (score(model, f"{name},x\n90,1\n")[1] for name in ("Area", "size"))
    assert (first.columns[0], second.columns[0]) == ("Area", "size") and first.predicted[0] == second.predicted[0] != ""


def test_what_the_training_file_settled_holds_for_one_new_row(score):
    data = shops().assign(zone=lambda frame: frame.town.map({"Bath": "NA", "Leeds": "EU", "York": "APAC"}))
    data["code"] = data.grade.map({"low": "007", "mid": "010", "top": "A1"})
    data.loc[:5, "rent"] = -999
    model = trained_on(data, "sales ~ zone + code + rent + days(opened)", date_format="%d/%m/%Y")
    found = score(model, "zone,code,rent,opened\nNA,007,10,01/02/2021\nNA,007,-999,01/02/2021\n")[1]
    case = {"zone": "NA", "code": "007", "rent": 10, "opened": pd.Timestamp("2021-02-01")}
    assert float(found.predicted[0]) == pytest.approx(model.predict(case).predicted.item())
    assert found.predicted[1] == "" and "-999" in found.status[1]


@pytest.mark.parametrize(
    ("training", "new", "rent"),
    [
        ({}, "rent;x\n27,125;a\n", 27.125),
        ({"sep": ";", "decimal": ","}, "rent,x\n27.125,a\n", 27.125),
        ({"sep": ";", "decimal": ","}, "rent\tx\n27,125\ta\n", 27.125),
        ({"decimal": ","}, 'rent,x\n"27,125",a\n', 27.125),
    ],
)
def test_a_number_that_reads_both_ways_follows_the_file_and_then_the_training_file(score, training, new, rent):
    model = trained_on(shops(), "sales ~ rent", **training)
    assert float(score(model, new)[1].predicted[0]) == pytest.approx(model.predict({"rent": rent}).predicted.item())


def test_a_value_inside_the_range_is_never_taken_for_a_missing_code(score):
    model = trained_on(shops().assign(price=lambda frame: frame.area * 50), "sales ~ price")
    prices = [9999] * 4 + list(range(2100, 2130))
    assert set(score(model, pd.DataFrame({"price": prices}).to_csv(index=False))[1].status) == {"ok"}


def test_levels_that_differ_only_in_case_stay_apart(score):
    data = shops().assign(gene=lambda frame: frame.town.map({"Bath": "AA", "Leeds": "Aa", "York": "bb"}))
    model = trained_on(data, "sales ~ gene", Reading(fold_levels=False))
    found = score(model, "gene,x\nAA,1\nAA,2\nAa,3\naa,4\nBB,5\n")[1].predicted
    assert found[0] == found[1] != found[2] and found[3] == "" and found[4] != ""


def test_a_workbook_goes_in_and_comes_out_with_numbers_as_numbers(model, score):
    new = pd.DataFrame({"id": ["007", "=1+1"], "rooms": [3, 4], "area": [90.5, 100], "town": ["York", "Bath"]})
    found = score(model, xlsx_bytes(new), "out.xlsx")[1]
    assert found.iloc[:, :4].to_numpy().tolist() == new.to_numpy().tolist()
    assert found.predicted.tolist() == pytest.approx(model.predict(new).predicted.tolist())


def test_a_failed_variance_check_is_on_every_row(score):
    data = shops(600).assign(sales=lambda frame: frame.area * (2 + frame.noise / 2))
    found = score(mlr.Study(data, formula="sales ~ area", interval="classical").model, "area\n90\n100\n")[1]
    assert found.caution.tolist() == [module.CAUTION] * 2 and not found.status.str.contains("variance").any()


def test_the_input_is_never_overwritten_and_a_refusal_writes_nothing(model, tmp_path):
    source, link = tmp_path / "in.csv", tmp_path / "link.csv"
    source.write_text("area\n90\n")
    link.symlink_to(source)
    with pytest.raises(ChoiceError, match="overwrite"):
        mlr.score_file(model, source, link)
    with pytest.raises(DataError, match=r"“in\.csv” lacks “town”"):
        mlr.score_file(model, source, tmp_path / "out.csv")
    assert source.read_text() == "area\n90\n" and set(tmp_path.iterdir()) == {source, link}


def test_nothing_is_kept_from_one_block_to_the_next(model, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_ROWS_PER_BLOCK", 5_000)
    shops(40_000)[["area", "town", "sales"]].to_csv(tmp_path / "in.csv", index=False)
    tracemalloc.start()
    try:
        held = [tracemalloc.get_traced_memory()[0] for _ in Scoring(model).of_path(tmp_path / "in.csv")]
    finally:
        tracemalloc.stop()
    assert len(held) == 8 and held[-1] - held[2] < 5_000 * 8 * 5


def test_progress_is_the_share_of_the_file(model, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_ROWS_PER_BLOCK", 60)
    shops(240).to_parquet(tmp_path / "in.parquet")
    heard = {}
    with progress.watched(lambda share, doing: heard.setdefault(doing, share)):
        mlr.score_file(model, tmp_path / "in.parquet", tmp_path / "out.csv")
    assert [heard[f"Predicted {rows} rows"] for rows in (60, 180, 240)] == [0.25, 0.75, 1]


def test_the_models_own_rows_can_be_written_when_it_has_computed_columns():
    table = mlr.read(shops().to_csv(index=False).encode(), name="shops.csv")
    study = mlr.Study(table, formula="sales ~ area + I(staff > 3)", test_size=0.2)
    written = Scoring(study.model).of_rows(study.table, np.arange(len(table.frame)) < 5).beside_input()
    assert list(written.columns[: len(table.kinds) + 1]) == [*table.kinds, "predicted"]
