"""A mediation in words and as a table: plainly, or as a paper reports it."""

from collections.abc import Iterator

from mlr_core.analysis.mediation import Mediation, PathEffect
from mlr_core.base import text
from mlr_core.model.printing import apa, display, naming, prose
from mlr_core.model.printing.document import Table, columns_of
from mlr_core.model.printing.styled import joined, styled


def cause_label(found: Mediation) -> str:
    return prose.coefficient(found.model, found.cause, reference=True)


def mediator_labels(found: Mediation) -> list[str]:
    return [prose.coefficient(found.model, mediator.column) for mediator in found.mediators.values()]


def title(found: Mediation) -> str:
    cause = prose.variable(found.model, found.cause.parts[0][0])
    return f"Effect of {cause} on {naming.target(found.model)} through {text.listing(mediator_labels(found), most=3)}"


def figures(found: Mediation, effect: PathEffect) -> list[str]:
    """An effect's estimate, error and interval. All of a mediation's have the decimals that the finest one needs."""
    paths = (path for mediator in found.mediators.values() for path in (mediator.a, mediator.b, mediator.indirect))
    return apa.with_spread(effect, max(map(apa.decimals_of, (found.total, found.direct, found.indirect, *paths))))


def sentence(found: Mediation) -> str:
    """Say how large the total effect is, and how much of it runs through the mediators."""
    model = found.model
    variable, level = found.cause.parts[0]
    step = cause_label(found) if level else f"each extra unit of {prose.variable(model, variable, unit=True)}"
    through = text.listing(mediator_labels(found))

    def amount(effect: PathEffect) -> str:
        estimate, _, interval = figures(found, effect)
        return f"{estimate} ({interval[1:-1].replace(', ', ' to ')})"

    total = f"In total, {step} goes with a change of {amount(found.total)} in {naming.target(model, unit=True)}."
    split = f"Of that, {amount(found.indirect)} runs through {through}, and {amount(found.direct)} is direct."
    share = found.indirect.estimate / found.total.estimate if found.total.clear else None
    if not found.indirect.clear:
        verdict = "The indirect effect could be none."
    elif share is not None and 0 < share < 1:
        verdict = f"The indirect effect is clear, and is about {text.percent(share)} of the total."
    else:
        verdict = "The indirect effect is clear."
    return f"{total} {split} {verdict}"


def table(found: Mediation) -> Table:
    """Every path and effect, with its bootstrap error and interval."""
    cause, target = cause_label(found), naming.target(found.model)
    several = len(found.mediators) > 1
    rows: list[tuple[str, PathEffect]] = []
    for label, mediator in zip(mediator_labels(found), found.mediators.values(), strict=True):
        rows += [
            (styled("{} → {} (_a_)", cause, label), mediator.a),
            (styled("{} → {} (_b_)", label, target), mediator.b),
        ]
        if several:
            rows.append((styled("Indirect through {} (_ab_)", label), mediator.indirect))
    rows += [
        ("Total indirect effect" if several else styled("Indirect effect (_ab_)"), found.indirect),
        (styled("Direct effect (_c_′)"), found.direct),
        (styled("Total effect (_c_)"), found.total),
    ]
    headings = ["Path", styled("_B_"), styled("_SE_"), f"{display.confidence_label(found.model)} CI"]
    cells = [[label, *figures(found, effect)] for label, effect in rows]
    method = f"Errors and percentile intervals are from {naming.relabelling(found.model)(found.method)}."
    return Table(columns_of(headings, cells, "centred"), "Paths", [method], summary_from=len(rows) - 3)


def _covariates(found: Mediation) -> str:
    """The model's other terms in words; '' if it has none."""
    model = found.model
    own = {found.cause, *(mediator.column for mediator in found.mediators.values())}
    others = (name for name, places in model.places.items() if model.columns[places[0]] not in own)
    return text.listing((prose.term(model, name) for name in others), most=8)


def notes(found: Mediation) -> list[str]:
    covariates = _covariates(found)
    return [*([f"Every equation allows for {covariates}."] if covariates else []), *found.notes]


def apa_sentences(found: Mediation) -> str:
    """The paragraph of a paper's results."""
    return joined(_apa_sentences(found))


def _apa_sentences(found: Mediation) -> Iterator[str]:
    model = found.model
    level = display.confidence_label(model)
    labels = mediator_labels(found)

    def stated(symbol: str, effect: PathEffect) -> str:
        estimate, se, interval = figures(found, effect)
        return styled(symbol + " = {}, _SE_ = {}, {} CI {}", estimate, se, level, interval)

    def verdict(effect: PathEffect) -> str:
        return "significant" if effect.clear else "not significant"

    controls = f", controlling for {covariates}" if (covariates := _covariates(found)) else ""
    parallel = " in parallel" if len(labels) > 1 else ""
    effect = f"the effect of {cause_label(found)} on {naming.target(model)}"
    yield f"We tested whether {text.listing(labels, most=10)} mediated {effect}{parallel}{controls}."
    method = naming.relabelling(model)(found.method)
    yield f"Errors and percentile intervals are from {method}, and so differ a little from those of the regression."
    for label, mediator in zip(labels, found.mediators.values(), strict=True):
        paths = stated("_a_", mediator.a), stated("_b_", mediator.b)
        yield styled("The path to {} was {}, and the path from it was {}.", label, *paths)
        indirect = mediator.indirect
        yield styled("The indirect effect through it was {}, {}.", verdict(indirect), stated("_ab_", indirect))
    if len(labels) > 1:
        yield styled("The total indirect effect was {}, {}.", verdict(found.indirect), stated("_B_", found.indirect))
    yield styled("The direct effect was {}, {}.", verdict(found.direct), stated("_c_′", found.direct))
    yield styled("The total effect was {}, {}.", verdict(found.total), stated("_c_", found.total))
