"""Random actions on a workspace, as the pages make them."""

from contextlib import suppress

from mlr_app.views.selection import search_runs
from mlr_core.base.errors import MlrError
from mlr_core.choices.recipe import Recipe, Search, Term, editing
from tests.project.shop_file import FRAME, SHOPS, file_of

OTHER = file_of(FRAME[8:].assign(y=FRAME.y + FRAME.n), "next.csv")


def act(random, workspace):
    """One action, which may be refused. Returns its name."""
    actions = _actions(random, workspace)
    name = random.choice(list(actions))
    with suppress(MlrError):
        if change := actions[name]():
            workspace.apply(change, name)
    return name


def _actions(random, workspace):
    opened, project, recipe, study, table = (
        getattr(workspace, name) for name in ("opened", "project", "recipe", "study", "table")
    )
    pick = random.choice
    if table is None:
        return {"open": lambda: opened.with_file(SHOPS)}
    column, other = random.sample(list(table.kinds), 2)
    target = {"target": lambda: opened.with_target(pick([list(table.kinds)[-1], column]))}
    layouts = [{"footer_rows": pick([0, 2, 99])}, {"header_row": pick([0, 1, 1])}]
    reread = {"reread": lambda: workspace.reread(project.file, recipe.reading.but(**pick(layouts)), "reread")}
    if study is None:
        return target | reread
    term = pick(study.terms or ["none"])
    model, scenario = (pick([each.name for each in kept] or ["none"]) for kept in (project.models, project.scenarios))
    number = next(iter(table.kinds))
    search = Search(method=pick(["backward", "forward", "lasso"]), keep=(term,) if random.random() < 0.3 else ())
    return {
        **target,
        **reread,
        "open": lambda: opened.with_file(pick([SHOPS, OTHER]), Recipe().with_preparing(target="y")),
        "rename": lambda: opened.renamed(pick([{column: f"{column}2"}, {column: other, other: column}])),
        "role": lambda: editing.with_role(recipe, column, pick([True, False])),
        "transform": lambda: editing.with_transform(recipe, column, pick(["log", "sqrt", None])),
        "kind": lambda: opened.with_kind(list(table.kinds)[4], pick(["number", "category"])),
        "term": lambda: editing.with_term(recipe, Term.over(column, other)),
        "fill": lambda: recipe.with_preparing(missing=pick(["drop", "median"])),
        "fence": lambda: editing.with_fences(recipe, [list(table.kinds)[2]], pick([0.5, 1.5]), (), table.digest),
        "exclude": lambda: editing.with_excluded(recipe, random.sample(range(1, 30), 2), table.digest),
        "errors": lambda: recipe.with_modelling(se=pick(["classical", "hc1"])),
        "dummies": lambda: editing.with_each_dummy(recipe, not recipe.modelling.each_dummy),
        "switch": lambda: study.switched(term, term not in study.current_terms),
        "search": lambda: search_runs.run(workspace, search),
        "set search": lambda: project.but(search=search),
        "keep model": lambda: project.keep_model() if opened.model else None,
        "use model": lambda: project.use_model(model),
        "rename model": lambda: project.rename_model(model, f"M{random.randrange(3)}"),
        "remove model": lambda: project.remove_model(model),
        "case": lambda: project.with_case({number: pick([2.5, None])}),
        "goal seek": lambda: project.with_goal_seek(vary=(number,)).with_goal_seek_range(number, "low", 2.0),
        "mark": lambda: project.with_chance_mark(pick([30.0, None])),
        "keep scenario": lambda: project.keep_scenario({number: random.uniform(1, 9)}),
        "remove scenario": lambda: project.remove_scenario(scenario),
        "title": lambda: project.with_title(f"Take {random.randrange(9)}").with_label(column, "Label", "kg"),
        "undo": workspace.undo,
        "redo": workspace.redo,
    }
