"""A paper's steps, simple slopes, labels and notes, and the economist's table."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf

import mlr_core as mlr
from mlr_app.cli import main
from mlr_core.base.errors import ChoiceError
from mlr_core.exports.model_file import model_bytes
from mlr_core.model.printing.document import Figure, Paragraph, Table, flattened

BLOCKS = [["age", "site"], ["stress", "support"], ["stress:support"]]


@cache
def survey():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({name: random.normal(5, 1.5, 240) for name in ("age", "stress", "support")})
    frame["site"] = random.choice(list("abc"), 240)
    frame["female"] = random.integers(2, size=240).astype(float)
    frame["team"] = [f"t{row % 30}" for row in range(240)]
    frame["year"] = [f"y{row % 16}" for row in range(240)]
    frame["holed"] = np.where(np.arange(240) % 10, random.normal(size=240), np.nan)
    frame["burnout"] = frame.stress * (1.5 - 0.22 * frame.support) + 0.1 * frame.age + random.normal(size=240)
    return frame


def parts_of(model, **options):
    """A paper's running text, its tables and its figures."""
    blocks = [block for block, _ in flattened(mlr.Report(model, style="apa", **options).document.blocks)]
    paragraphs, tables, figures = (
        [each for each in blocks if type(each) is kind] for kind in (Paragraph, Table, Figure)
    )
    return " ".join(paragraph.text for paragraph in paragraphs), tables, figures


def rows_of(table):
    return {name: list(cells) for name, *cells in table.rows if name}


def test_each_step_has_the_partial_f_test():
    table = mlr.Study(survey(), "burnout", blocks=BLOCKS).model.blocks.table
    formulas = ["age + site", "age + site + stress + support", "age + site + stress * support"]
    fits = [smf.ols(f"burnout ~ {terms}", survey()).fit() for terms in formulas]
    np.testing.assert_allclose(table.r2_change[1:], np.diff([fit.rsquared for fit in fits]))
    tests = [fits[1].compare_f_test(fits[0]), fits[2].compare_f_test(fits[1])]
    np.testing.assert_allclose(table[["f", "p", "df"]][1:].to_numpy(float), tests)


def test_terms_of_no_block_enter_last_and_blocks_outlast_the_model_file(tmp_path):
    study = mlr.Study(
        survey(), formula="burnout ~ age + stress * support + holed", blocks=[["age"], ["support:stress"]]
    )
    blocks = study.model.blocks
    assert blocks.table.terms.tolist() == [["age"], ["stress", "support", "stress:support"], ["holed"]]
    assert {model.n for model in blocks.models.values()} == {216} and not study.model.selected
    (tmp_path / "m.json").write_bytes(model_bytes(study.model))
    pd.testing.assert_frame_equal(mlr.load_model(tmp_path / "m.json").blocks.table, blocks.table)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"target": "burnout", "blocks": [["age"], ["age"]]}, "only once"),
        ({"target": "burnout", "blocks": [["age"], []]}, "no terms"),
        ({"formula": "burnout ~ age", "blocks": [["age"], ["stress"]]}, "not among the terms"),
        ({"target": "burnout", "blocks": [["age"]]}, "all at once"),
    ],
)
def test_blocks_that_make_no_steps_are_refused(options, reason):
    with pytest.raises(ChoiceError, match=reason):
        _ = mlr.Study(survey(), **options).model.blocks


def test_the_command_takes_a_block_for_each_step(tmp_path, capsys):
    survey().to_csv(data := tmp_path / "survey.csv", index=False)
    blocks = [word for block in BLOCKS for word in ("--block", *block)]
    assert main(["fit", str(data), "--target", "burnout", *blocks, "--json"]) == 0
    assert [step["terms"] for step in json.loads(capsys.readouterr().out)["blocks"]] == BLOCKS


def test_the_text_tells_the_steps_and_the_simple_slopes():
    model = mlr.Study(survey(), "burnout", blocks=BLOCKS).model
    words, tables, [figure] = parts_of(model)
    last = model.blocks.table.iloc[-1]
    change = f"{last.r2_change:.2f}".lstrip("0")
    assert f"stress × support in Step 3 brought a significant gain, ΔR² = {change}, F(1, 233) = {last.f:.2f}" in words
    high = survey().support.mean() + survey().support.std()
    shifted = smf.ols("burnout ~ age + site + stress * centred", survey().assign(centred=survey().support - high)).fit()
    assert re.search(rf"1 SD above its mean [^F]*? t\(233\) = {shifted.tvalues['stress']:.2f}, p ", words)
    assert figure.label == "Figure 1" and f"{tables[-1].label} and Figure 1" in words


def test_kept_nested_models_are_told_as_steps():
    study = mlr.Study(survey(), formula="burnout ~ age + stress")
    compared = mlr.compare({"Controls": study.fit(["age"]), "Full": study.fit()})
    words, *_ = parts_of(study.model, compared=compared)
    assert "Adding stress in Full brought a significant gain, ΔR² = ." in words
    assert f"F(1, 237) = {compared.changes.f.iloc[0]:.2f}" in words


@pytest.mark.parametrize("se", ["classical", "hc3"])
@pytest.mark.parametrize(
    "terms", ["age * female + site", "age * site + I(age^2)", "ns(age, 3) * female", "team * female"]
)
def test_every_p_value_of_a_term_in_the_text_is_in_a_table(terms, se):
    model = mlr.Study(survey(), formula=f"burnout ~ {terms}", se=se).model
    words, tables, _ = parts_of(model, allow_rare_rows=True)
    [regression] = (rows_of(table) for table in tables if table.caption.startswith("Regression"))
    quoted = re.findall(
        r"The (?:term|interaction|coefficient of) (.+?) (?:was|holds) .*?, p (?:= )?((?:[<>] )?\.\d+)", words
    )
    assert len(quoted) == len(model.terms) - words.count("There is no test")
    for label, p in quoted:
        assert p == regression[label][-1]


def test_filling_is_stated_with_its_method_and_the_rows_in_use():
    model = mlr.Study(survey(), formula="burnout ~ holed", missing="median", exclude_rows=[1, 11]).model
    words, tables, _ = parts_of(model)
    assert "Missing values were filled in (22 in holed with the median, " in words
    assert "22 in holed" in " ".join(tables[-1].notes)


def test_the_note_on_beta_says_what_becomes_of_a_number_with_two_values():
    _, tables, _ = parts_of(mlr.Study(survey(), formula="burnout ~ female + age").model)
    notes = " ".join(tables[-1].notes)
    assert "(also for female, with two values)" in notes and "category" not in notes
    scaled = smf.ols(
        "burnout ~ female + age", survey()[["burnout", "female", "age"]].apply(lambda x: x / x.std())
    ).fit()
    assert rows_of(tables[-1])["female"][3] == f"{scaled.params['female']:.2f}".replace("-", "−")


def test_a_files_variable_labels_are_used_unless_long_shared_or_overruled(tmp_path):
    labels = {"burnout": "Burnout score", "age": "Age", "stress": "How often " * 9, "support": "Item", "female": "Item"}
    pyreadstat.write_sav(survey()[list(labels)], path := tmp_path / "survey.sav", column_labels=labels)
    model = mlr.Study(path, formula="burnout ~ age + stress + support + female").model
    assert "We regressed Burnout score on Age, stress, support and female" in parts_of(model)[0]
    assert "Burnout score on Years," in parts_of(model, labels={"age": "Years"})[0]
    assert "Age" in rows_of(mlr.compare({"Only": model}).shown)


def panel_models():
    return {
        "(1)": mlr.Study(survey(), formula="burnout ~ stress + I(age * 1000)", cluster="team").model,
        "(2)": mlr.Study(survey(), formula="burnout ~ stress + site | team", cluster=["team", "year"]).model,
    }


def test_the_table_has_even_decimals_cluster_counts_and_a_short_note():
    table = mlr.compare(panel_models(), stars=[0.01, 0.1, 0.05], title="Burnout").shown
    rows = rows_of(table)
    assert all(re.fullmatch(r"\d\.\d{3}\*{3}", cell) for cell in rows["stress"])
    assert float(rows["age × 1000"][0].rstrip("*")) > 0
    assert (rows["Clusters (team)"], rows["Clusters (year)"]) == (["30", "30"], ["", "16"])
    assert "site: b (vs. a)" in rows and table.caption == "Burnout"
    [note] = table.notes
    assert note.startswith("Standard errors in parentheses.") and note.endswith("*p < 0.10. **p < 0.05. ***p < 0.01.")
    plain = mlr.compare(panel_models(), stars=(), decimals=1).shown
    assert re.fullmatch(r"\d\.\d", rows_of(plain)["stress"][0]) and "*" not in str(plain.rows) + plain.notes[0]


@pytest.mark.parametrize("options", [{"stars": [5]}, {"stars": [0.05, 0.05]}, {"decimals": -1}], ids=str)
def test_impossible_stars_and_decimals_are_refused(options):
    with pytest.raises(ChoiceError):
        mlr.compare(panel_models(), **options)


def test_a_column_that_is_off_is_named_for_the_rows_that_it_costs():
    study = mlr.Study(survey(), formula="burnout ~ age + stress + holed")
    small, large = study.fit(["age"]), study.fit(["age", "stress"])
    assert "“holed”, switched off, costs every model 24 rows." in mlr.compare({"A": small, "B": large}).shown.notes[0]
    assert "216 rows that they share; alone, “A” has 240" in mlr.compare({"A": small, "C": study.fit()}).shown.notes[0]
    apart = mlr.compare({"A": small, "C": study.fit()}, same_rows=False)
    assert "“holed”, switched off, costs “A” 24 rows." in apart.shown.notes[0]


def test_a_yes_no_target_has_odds_ratios_and_likelihood_ratio_steps():
    frame = survey().assign(quit=(survey().burnout > 2.5).astype(int))
    study = mlr.Study(frame, "quit", blocks=BLOCKS)
    small, large = (smf.logit(f"quit ~ age + site + stress {sign} support", frame).fit(disp=0) for sign in "+*")
    ratio = f"{2 * (large.llf - small.llf):.2f}"
    words, tables, _ = parts_of(study.model)
    assert f"ΔR² = {f'{large.prsquared - small.prsquared:.2f}'.lstrip('0')}, χ²(1) = {ratio}" in words
    assert f"OR = {np.exp(large.params['age']):.2f}" in words and "z = " in words
    assert "We regressed the log-odds of quit = 1 on" in words
    side_by_side = mlr.compare(study.model.blocks.models, standardised=True).shown
    assert rows_of(side_by_side)["χ² for the change"][-1].rstrip("*") == ratio
    cells = str([table.rows for table in (*tables, side_by_side)])
    assert not re.search(r"\binf\b|\bnan\b|\bt\(|\bF\(|RMSE|β", words + cells)
    with pytest.raises(ChoiceError, match="logistic"):
        mlr.Study(frame, formula="quit ~ stress + age").mediation("stress", "age")


def test_the_symbols_of_simple_slopes_are_in_italics():
    [paper] = mlr.Report(mlr.Study(survey(), formula="burnout ~ stress * support"), style="apa").files("a.md").values()
    assert re.search(r"the slope of stress was [a-z ]+, \*B\* = ", paper.decode())
