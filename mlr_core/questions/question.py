"""The results that `explaining.answers` puts into words, and `charts.answers` draws."""

from mlr_core.questions.claims import ClaimTest
from mlr_core.questions.means import Means
from mlr_core.questions.slopes import Slopes

Found = Means | Slopes | ClaimTest
