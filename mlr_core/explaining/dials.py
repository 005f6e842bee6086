from mlr_core.questions.grid import Predictor

Dial = Predictor
