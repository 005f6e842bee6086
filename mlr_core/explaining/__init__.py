"""What a model says. All of it comes from the factor, so it costs the same at any number of rows and needs none."""

from mlr_core.explaining.anova import anova
from mlr_core.explaining.classic import classic_summary
from mlr_core.explaining.effects import Effect, band_caption, effect, effect_inputs
from mlr_core.explaining.sentences import ASSOCIATION, sentences
from mlr_core.explaining.shares import Shares, leading_coefficients, r2_shares
from mlr_core.explaining.standardised import standardised
from mlr_core.explaining.summaries import shape_sentence

__all__ = [
    "ASSOCIATION",
    "Effect",
    "Shares",
    "anova",
    "band_caption",
    "classic_summary",
    "effect",
    "effect_inputs",
    "leading_coefficients",
    "r2_shares",
    "sentences",
    "shape_sentence",
    "standardised",
]
