"""Everything that compares one model with another.

- `criteria`: adjusted R², AIC and BIC of several models, where they can be compared.
- `nesting`: whether one model is nested in another, and the partial F test between them.
- `validated_errors`: the prediction errors of several models.
- `every_method`: the model that each search method chooses.
- `change`: what one edit did to a model's fit and coefficients.
- `tables`: those results as tables for the screen.
- `side_by_side`: models refitted on the rows that they share.
- `lost_rows`: what columns that are switched off cost them.
- `paper_table`: the regression table of a paper, with a column for each model.
- `compared`: `mlr.compare`, whose result can be shown, drawn and saved.
"""
